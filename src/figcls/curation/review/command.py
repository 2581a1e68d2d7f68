"""`figcls review`: choose the figures, and write their page."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from figcls.curation.review.cards import Card, beside_test, make_cards, without_content
from figcls.curation.review.earlier import with_earlier_labels
from figcls.curation.review.guesses import read_guesses
from figcls.curation.review.likeness import Likeness, likeness, no_likeness
from figcls.curation.review.notes import count, not_shown
from figcls.curation.review.page import class_data, is_review_page, page_data, render
from figcls.curation.review.pictures import remove_unused
from figcls.curation.review.sample import draw_sample
from figcls.curation.review.saved import packed_manifest, short_hash
from figcls.data.columns import SORTED_BY, column_key
from figcls.data.figure import Figure
from figcls.data.sources import read_figures
from figcls.data.sources.manifest import TableOptions
from figcls.data.taxonomy import CLASS_NAMES
from figcls.errors import FigclsError
from figcls.runtime.outputs import check_file, result_file

LARGEST_SAMPLE = 5000
COMPARED = 5000

Embed = Callable[[Sequence[Figure]], Any]
"""Gives an array or a tensor (n, D)."""


@dataclass
class Summary:
    """What `review` wrote."""

    out: Path
    rows: int
    """In the manifest that the page saves."""
    shown: int
    notes: list[str]
    """What is not shown and why, and what else the person should know. The page says the same."""

    def __str__(self) -> str:
        return "\n".join(
            [
                f"Wrote {self.out} with {count(self.shown, 'figure')}.",
                *self.notes,
                f"Open it in a browser, label, and press 'Save labels.csv', which saves all {self.rows:,} rows:",
                f"  {self.out.absolute().as_uri()}",
            ]
        )


def review(
    sources: Sequence[Path],
    out: Path,
    sample: int | None = None,
    label: str = "label",
    seed: int = 0,
    overwrite: bool = False,
    class_folders: bool = False,
    options: TableOptions | None = None,
    embed: Embed | None = None,
    labels: Path | str | None = "auto",
    compare: int = COMPARED,
) -> Summary:
    """Write the page `out`, in which a person labels the figures of `sources` and saves them as labels.csv.

    Args:
        sources: manifests, predictions files or folders of images.
        out: the page. An earlier review page is replaced, with or without `overwrite`, and no other file is.
        sample: show this many random figures without the model's guesses. They become the test split.
        label: the column that she fills.
        seed: chooses the sample.
        overwrite: has no effect.
        class_folders: take folders' names as labels. Otherwise only an ImageCLEF code is one.
        options: the names of other columns, and the encoding.
        embed: gives the vectors for likeness, in place of the default network. It is asked about all figures.
        labels: a file that an earlier page saved. `auto` looks beside the page and the sources, in the present
            folder and in ~/Downloads.
        compare: the most figures that the default network looks at, for clusters and likeness.
    """
    out = Path(out).expanduser()
    if sample is not None and not 1 <= sample <= LARGEST_SAMPLE:
        raise FigclsError(f"--sample must be between 1 and {LARGEST_SAMPLE:,}, not {sample:,}.")
    if out.suffix.lower() not in (".html", ".htm"):
        raise FigclsError(f"{out} must end in .html to open in a browser. The labels are saved from that page.")
    check_file(out, True, is_review_page)

    own = read_figures(sources, label, options, CLASS_NAMES, class_folders)
    table = with_earlier_labels(own, sources, out, label, labels)
    figures, guesses = table.figures, read_guesses(table.figures, label)
    hidden = ({} if sample else beside_test(figures)) | without_content(figures)
    rows = [row for row in range(len(figures)) if row not in hidden and row not in table.carried]
    drawn = draw_sample(figures, rows, sample, seed) if sample and rows else None
    cards, unread = make_cards(figures, drawn.rows if drawn else rows, out)
    if drawn:  # Labels given by likeness would share the mistakes of the model.
        alike, notes = no_likeness(len(cards)), drawn.notes
    else:
        alike, notes = _likeness(figures, cards, embed, compare)
    causes = [(figures[row].id, cause) for row, cause in sorted((hidden | unread).items())]
    notes = table.notes + notes

    data = page_data(figures, guesses, cards, alike, drawn) | class_data(figures, guesses)
    paths = [Path(source).expanduser().absolute() for source in sources]
    data |= {
        "name": ", ".join(path.name for path in paths[:3]) + ("…" if paths[3:] else ""),
        # A file that was edited back to what it was is still newer than the labels in the browser.
        "version": short_hash(data["version"], [path.stat().st_mtime_ns for path in paths]),
        "storage": f"figcls-review-{short_hash(str(out.resolve()), column_key(label))}",
        "overview": not drawn and SORTED_BY in own[0].columns and bool(data["guessed"]),
        "labelColumn": label,
        "isPart": table.is_part,
        "notes": notes,
        "hidden": causes,
    }
    with result_file(out, True, is_review_page) as file:
        file.write_text(render(data, packed_manifest(figures, label)), encoding="utf-8", errors="replace")
    remove_unused(out, (picture for card in cards for picture in (card.picture, card.parent) if picture))
    return Summary(out, len(figures), len(cards), notes + not_shown(causes))


def default_page(sources: Sequence[Path]) -> Path:
    """The page beside the source, as `sort` leaves one. With two pages, each would save without the other's labels."""
    source = Path(sources[0]).expanduser()
    beside = (source if source.is_dir() else source.parent) / "review.html"
    return beside if beside.is_file() and is_review_page(beside) else Path("review.html")


def _likeness(
    figures: Sequence[Figure], cards: Sequence[Card], embed: Embed | None, most: int
) -> tuple[Likeness, list[str]]:
    places = [place for place, card in enumerate(cards) if card.picture]
    notes = []
    if not embed and len(places) > most:
        notes = [
            f"Clusters and 'More like these' cover {most:,} of the {len(places):,} pictures. "
            f"For all of them, give --compare {len(places)}, which takes longer."
        ]
        # Labelled figures are the examples to find more of, so they get up to half of the room.
        places = random.Random(0).sample(places, len(places))
        examples = [place for place in places if figures[cards[place].row].label][: most // 2]
        places = sorted(list(dict.fromkeys(examples + places))[:most])
    if len(places) < 2:
        return no_likeness(len(cards)), []
    import torch

    from figcls.curation.review import similarity

    try:
        embedding = torch.as_tensor((embed or similarity.embed)([figures[cards[place].row] for place in places]))
    except FigclsError as error:  # Offline, the weights may be missing. Labelling does not need them.
        cause = str(error).splitlines()[0]
        return no_likeness(len(cards)), [f"Clusters and 'More like these' are off. {cause}"]
    return likeness(embedding.nan_to_num()).among(places, len(cards)), notes
