"""The few sentences that a report opens with: where the model fails, and when it can be trusted."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from figcls.data.taxonomy import spell_out
from figcls.evaluation.findings import Findings
from figcls.evaluation.metrics import Outcomes
from figcls.report.wording import SPLITS, counted, percent, scored_splits


def highlights(findings: Findings, metrics: Mapping[str, Any]) -> list[str]:
    if not (splits := scored_splits(metrics)):
        return []
    said = (
        _weakest_class(metrics[splits[0]]["per_class"]),
        _commonest_mistake(Outcomes.of(findings.splits[splits[0]])),
        _threshold(metrics["thresholds"], splits[0]),
    )
    return [sentence for sentence in said if sentence]


def _weakest_class(per_class: Mapping[str, Any]) -> str | None:
    name = min((name for name in per_class if per_class[name]["support"]), key=lambda name: per_class[name]["f1"])
    f1, support = per_class[name]["f1"], per_class[name]["support"]
    if f1 == 1:
        return None
    return f"The weakest class is {spell_out(name)}, with an F1 of {percent(f1)} on {counted(support, 'figure')}."


def _commonest_mistake(outcomes: Outcomes) -> str | None:
    wrong = outcomes.answered & ~outcomes.correct
    pairs = Counter(zip(outcomes.truth[wrong].tolist(), outcomes.predicted[wrong].tolist(), strict=True))
    if max(pairs.values(), default=0) < 2:
        return None
    ((pair, count),) = pairs.most_common(1)
    label, answer = (spell_out(outcomes.classes[index]) for index in pair)
    return f"The commonest mistake is to take {label} for {answer}, which happened {count:,} times."


def _threshold(entries: list[dict[str, Any]], split: str) -> str | None:
    for entry in reversed(entries):  # the highest target first
        if entry["confidence"] and (cleared := entry.get(split)) and 0 < cleared["coverage"] < 1:
            return (
                f"{percent(cleared['coverage'])} of the {SPLITS[split]} figures have a confidence of "
                f"{entry['confidence']} or more, and {percent(cleared['accuracy'])} of those are right."
            )
    return None
