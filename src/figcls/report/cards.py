"""The sections that show figures: mistakes, unfamiliar figures and doubtful labels."""

from collections.abc import Iterable

from figcls.data.figure import Figure
from figcls.evaluation.findings import Findings
from figcls.evaluation.metrics import Outcomes
from figcls.evaluation.trust import Suspect
from figcls.report.parts import Card, Exhibit, Missing
from figcls.report.thumbnails import jpeg, thumbnail
from figcls.report.wording import SPLITS, counted, percent
from figcls.runtime.threads import in_threads

MOST_MISTAKES, MOST_OTHERS = 200, 48
SIDE = 560


def mistakes(outcomes: Outcomes) -> Exhibit:
    confidence = outcomes.confidence
    order = confidence.argsort(descending=True, stable=True)
    wrong = order[(outcomes.answered & ~outcomes.correct)[order]].tolist()
    cards = _cards(
        (outcomes.figures[row], outcomes.classes[int(outcomes.predicted[row])], float(confidence[row]))
        for row in wrong[:MOST_MISTAKES]
    )
    text = f"The model gave {counted(len(wrong), 'wrong answer')}. The most confident come first."
    return Exhibit("Mistakes", text + _rest(cards, len(wrong)) if wrong else "No answer was wrong.", cards=cards)


def unfamiliar(findings: Findings) -> Exhibit | Missing:
    title = "Unfamiliar figures"
    split = next((name for name in ("test", "val") if name in findings.splits), None)
    if split is None:
        return Missing(title, "Only test and validation figures are checked for this, and the run has none.")
    answers = findings.splits[split]
    if answers.unfamiliar is None:
        return Missing(title, "This model cannot tell which figures are unlike its training figures. `auto` can.")
    rows = [row for row in answers.unfamiliar.nonzero()[:, 0].tolist() if not answers.errors[row]]
    flagged = answers.select(rows)
    text = (
        "A figure is unfamiliar if it looks unlike all training figures. It may belong to none of the classes, so "
        f"check it whatever its confidence. This is true of {len(rows):,} of the "
        f"{counted(len(answers.figures), SPLITS[split] + ' figure')}."
    )
    if len(correct := Outcomes.of(flagged).correct):
        text += f" The accuracy on those is {percent(float(correct.double().mean()))}."
    shown = zip(flagged.figures[:MOST_OTHERS], map(str, flagged.predicted), flagged.confidence.tolist(), strict=False)
    cards = _cards(shown)
    return Exhibit(title, text + _rest(cards, len(rows)), cards=cards)


def suspects(ranked: list[Suspect], findings: Findings) -> Exhibit | Missing:
    title = "Likely mislabelled"
    if not ranked:
        cause = findings.why_no_out_of_fold
        return Missing(title, f"This needs each training figure predicted by a model that had not seen it. {cause}")
    doubted = [suspect for suspect in ranked if suspect.predicted != suspect.figure.label]
    if not doubted:
        return Exhibit(title, "Models that had not seen them agree with the labels of all training figures.")
    cards = _cards((suspect.figure, suspect.predicted, suspect.confidence) for suspect in doubted[:MOST_OTHERS])
    text = (
        f"Models that had not seen them disagree with the label of {counted(len(doubted), 'training figure')} "
        f"out of {len(ranked):,}. The most doubtful come first, and suspects.csv ranks them all."
    )
    return Exhibit(title, text, cards=cards)


def _rest(cards: list[Card], count: int) -> str:
    return f" The first {len(cards)} are shown, and predictions.csv has all." if count > len(cards) else ""


def _cards(answers: Iterable[tuple[Figure, str, float]]) -> list[Card]:
    """Of figures, each with the class that it was taken for and the confidence."""

    def card(answer: tuple[Figure, str, float]) -> Card:
        picture = thumbnail(answer[0], SIDE)
        return Card(answer[0], jpeg(picture) if picture else None, *answer[1:])

    return list(in_threads(card, answers))
