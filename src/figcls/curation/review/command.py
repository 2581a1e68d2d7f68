"""`figcls review`: choose the figures, and write their page."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from figcls.curation.review import selection
from figcls.curation.review.guesses import Guess, read_guesses
from figcls.curation.review.likeness import Likeness, likeness, no_likeness
from figcls.curation.review.page import Card, class_data, is_review_page, page_data, render
from figcls.curation.review.pictures import read_pictures
from figcls.curation.review.saved import packed_manifest, short_hash
from figcls.data.columns import SORTED_BY, column_key
from figcls.data.figure import Figure
from figcls.data.sources import read_figures
from figcls.data.sources.manifest import TableOptions, manifest_row
from figcls.data.taxonomy import CLASS_NAMES
from figcls.errors import FigclsError
from figcls.runtime.outputs import check_file, result_file

MOST_FIGURES = 5000
THUMBNAIL_PIXELS = 90e6
PARENT_PIXELS = 40e6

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
                f"Wrote {self.out} with {_count(self.shown, 'figure')}.",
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
) -> Summary:
    """Write the page `out`, in which a person labels the figures of `sources` and saves them as labels.csv.

    `label` names the column that she fills. With `sample`, the page shows that many random figures without the
    model's guesses, and what is labelled there gets the split `test`. A folder's name is a label only if it is
    an ImageCLEF code, or with `class_folders`. An earlier review page is replaced, with or without `overwrite`, and no
    other file is. `embed` gives the vectors for likeness, in place of the default network.
    """
    out = Path(out).expanduser()
    if sample is not None and not 1 <= sample <= MOST_FIGURES:
        raise FigclsError(f"--sample must be between 1 and {MOST_FIGURES:,}, not {sample:,}.")
    if out.suffix.lower() not in (".html", ".htm"):
        raise FigclsError(f"{out} must end in .html to open in a browser. The labels are saved from that page.")
    check_file(out, True, is_review_page)

    figures = read_figures(sources, label, options, CLASS_NAMES, class_folders)
    guesses = read_guesses(figures, label)
    if sample is None:
        rows, notes = _choose(figures, guesses, seed)
        cards, unread = _cards(figures, rows, guesses, selection.in_test(figures))
        alike, unavailable = _likeness(figures, cards, embed)
        notes += unavailable
    else:
        rows, notes = _draw(figures, sample, seed)
        cards, unread = _cards(figures, rows, [Guess()] * len(figures), [f.split == "test" for f in figures])
        alike = no_likeness(len(cards))  # Labels given by likeness would share the mistakes of the model.
    notes += unread

    data = page_data(figures, cards, alike, sample is not None) | class_data(figures, guesses)
    paths = [Path(source).expanduser().absolute() for source in sources]
    data |= {
        "name": ", ".join(path.name for path in paths[:3]) + ("…" if paths[3:] else ""),
        # A file that was edited back to what it was is still newer than the labels in the browser.
        "version": short_hash(data["version"], [path.stat().st_mtime_ns for path in paths]),
        "storage": f"figcls-review-{short_hash(str(out.resolve()), column_key(label))}",
        "overview": sample is None and SORTED_BY in figures[0].columns and any(guess.name for guess in guesses),
        "labelColumn": label,
        "notes": notes,
    }
    with result_file(out, True, is_review_page) as file:
        file.write_text(render(data, packed_manifest(figures, label)), encoding="utf-8", errors="replace")
    return Summary(out, len(figures), len(cards), notes)


def _choose(figures: Sequence[Figure], guesses: Sequence[Guess], seed: int) -> tuple[list[int], list[str]]:
    tested = selection.in_test(figures)
    usable = [row for row, figure in enumerate(figures) if selection.has_content(figure)]
    # Labelled here, these would follow their group into the test split, which would no longer be a random sample.
    rows = [row for row in usable if not tested[row] or figures[row].split or figures[row].label]
    notes = []
    if len(rows) > MOST_FIGURES:
        notes.append(
            f"The page shows and searches the {MOST_FIGURES:,} most useful of {len(rows):,} figures: "
            "doubtful and unfamiliar ones first, then unlabelled ones. Review the saved file to go on with the rest."
        )
    if len(rows) < len(usable):
        notes.append(
            f"Not shown, to keep the test split fair: {_count(len(usable) - len(rows), 'unlabelled figure')} "
            "from the same groups as test figures."
        )
    if len(usable) < len(figures):
        notes.append(f"Not shown: {_count(len(figures) - len(usable), 'row')} without a figure.")
    return selection.most_useful(figures, guesses, rows, MOST_FIGURES, seed), notes


def _draw(figures: Sequence[Figure], size: int, seed: int) -> tuple[list[int], list[str]]:
    rows = selection.random_sample(figures, size, seed)
    drawn, groups = set(rows), {figures[row].group for row in rows} - {None}
    withheld = {row for row, figure in enumerate(figures) if row in drawn or figure.group in groups}
    note = f"This is a random sample of {len(rows):,} of the {len(figures):,} rows"
    note += f", from {_count(len(groups), 'group')}." if groups else "."
    notes = [f"{note} What you label here becomes the test split."]
    if reserved := sum(figure.split in ("train", "val") for figure in figures):
        notes.append(f"Not drawn from: {_count(reserved, 'figure')} with the split train or val, and their groups.")
    if moved := sum(bool(figures[row].label) and not figures[row].split for row in withheld):
        notes.append(f"Training will lose {_count(moved, 'labelled figure')} to the test split.")
    if 2 * len(withheld) > len(figures):
        notes.append(
            f"With its groups, the sample leaves {_count(len(figures) - len(withheld), 'figure')} to train on. "
            "Take a smaller one, or add figures from other groups."
        )
    return rows, notes


def _cards(
    figures: Sequence[Figure], rows: Sequence[int], guesses: Sequence[Guess], tested: Sequence[bool]
) -> tuple[list[Card], list[str]]:
    """The cards of those `rows` that can be shown, and a note on the others."""
    images = {row: image for row in rows if isinstance(image := figures[row].image, Path)}
    pictures, errors = read_pictures(images.values(), THUMBNAIL_PIXELS, "Making thumbnails")
    rows = [row for row in rows if row not in images or images[row] in pictures]
    if not rows:
        cause = f"no image can be read, such as {errors[0]}" if errors else "no row has an image or a caption"
        raise FigclsError(f"There is nothing to review: {cause}. A manifest's paths start from its own folder.")

    cells = {row: Path(manifest_row(figures[row], None).get("parent", "")) for row in rows}
    parent_of = {row: cell for row, cell in cells.items() if cell.is_absolute() and cell != images.get(row)}
    parents, _ = read_pictures(parent_of.values(), PARENT_PIXELS, "Reading parent figures")
    cards = [
        Card(
            row,
            guesses[row],
            tested[row],
            picture=pictures[images[row]] if row in images else None,
            parent=parents.get(parent_of[row]) if row in parent_of else None,
        )
        for row in rows
    ]
    return cards, [f"Not shown: {_count(len(errors), 'unreadable image')}, such as {errors[0]}."] if errors else []


def _likeness(figures: Sequence[Figure], cards: Sequence[Card], embed: Embed | None) -> tuple[Likeness, list[str]]:
    if sum(card.picture is not None for card in cards) < 2:
        return no_likeness(len(cards)), []
    import torch

    from figcls.curation.review import similarity

    try:
        embedding = torch.as_tensor((embed or similarity.embed)([figures[card.row] for card in cards]))
    except FigclsError as error:  # Offline, the weights may be missing. Labelling does not need them.
        cause = str(error).splitlines()[0]
        return no_likeness(len(cards)), [f"Clusters and 'More like these' are off. {cause}"]
    return likeness(embedding.nan_to_num()), []


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
