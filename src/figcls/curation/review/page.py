"""Put the figures, the manifest and the files of `assets/` into one HTML file."""

import base64
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined

from figcls.curation.review.guesses import Guess
from figcls.curation.review.likeness import Likeness
from figcls.curation.review.pictures import Picture
from figcls.curation.review.saved import row_keys, short_hash
from figcls.data.figure import Figure
from figcls.data.taxonomy import CLASS_NAMES, spell_out

SIGNATURE = '<meta name="generator" content="figcls review">'
SCRIPTS = "base", "work", "classes", "similar", "view", "grid", "details", "panels", "save", "commands", "main"
LONGEST_TEXT = 5000
"""Characters of a caption that are shown and searched. The saved manifest has them all."""


@dataclass
class Card:
    """One figure that is shown."""

    row: int
    guess: Guess
    test: bool
    picture: Picture | None
    parent: Picture | None


def is_review_page(path: Path) -> bool:
    """Whether `render` wrote this file."""
    with path.open("rb") as file:
        return SIGNATURE.encode() in file.read(200)


def render(data: dict[str, Any], manifest: str) -> str:
    """The page. `data` is `page` to the scripts, and `manifest` is what they save."""
    assets = files(__package__) / "assets"
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.from_string((assets / "page.html").read_text("utf-8")).render(
        signature=SIGNATURE,
        style=(assets / "page.css").read_text("utf-8"),
        scripts=[(assets / f"{name}.js").read_text("utf-8") for name in SCRIPTS],
        data=data,
        manifest=manifest,
    )


def page_data(figures: Sequence[Figure], cards: Sequence[Card], alike: Likeness, sample: bool) -> dict[str, Any]:
    """What the scripts know of every row, and of the figures that are shown."""
    # The panels of a figure share its caption and are cut from one parent, so each of those is held once.
    captions: dict[str, int] = {}
    parents = {card.parent.content: card.parent for card in cards if card.parent}
    shown = []
    for card, cluster, place in zip(cards, alike.clusters.tolist(), alike.places.tolist(), strict=True):
        figure = figures[card.row]
        text = (figure.caption or ("" if card.picture else figure.fulltext) or "")[:LONGEST_TEXT]
        shown.append(
            {
                "row": card.row,
                "content": card.picture.content if card.picture else short_hash(text),
                "name": figure.id,
                "source": _source(figure),
                "caption": captions.setdefault(text, len(captions)),
                "guess": card.guess.name,
                "confidence": card.guess.confidence,
                "doubt": card.guess.doubt,
                "badCut": card.guess.doubtful_cut,
                "test": card.test,
                "cluster": cluster,
                "place": place,
                "parent": card.parent and card.parent.content,
                "box": card.parent and _box(figure, card.parent.size),
                **_image(card.picture),
            }
        )
    rows = {
        "keys": row_keys(figures),
        "labels": [figure.label or "" for figure in figures],
        "testRows": [row for row, figure in enumerate(figures) if figure.split == "test"],
    }
    return rows | {
        "version": short_hash(rows, [(figure["row"], figure["content"]) for figure in shown], sample),
        "sample": sample,
        "figures": shown,
        "captions": list(captions),
        "parents": {content: _image(parent) for content, parent in parents.items()},
        "vectors": base64.b64encode(alike.vectors.tobytes()).decode(),
    }


def class_data(figures: Sequence[Figure], guesses: Sequence[Guess]) -> dict[str, Any]:
    """The classes in alphabetical order, their titles, and how many rows have each, shown or not."""
    names = {figure.label or "" for figure in figures} | {guess.name for guess in guesses}
    ordered = sorted(names - {""}, key=lambda name: (name.casefold(), name))
    offered = CLASS_NAMES if any(guess.name in CLASS_NAMES for guess in guesses) else {}
    totals = Counter(figure.label or guess.name for figure, guess in zip(figures, guesses, strict=True))
    titles = [(name, spell_out(name)) for name in dict.fromkeys([*ordered, *offered])]
    return {"classes": ordered, "titles": titles, "totals": list(totals.items())}


def _image(picture: Picture | None) -> dict[str, str | None]:
    return {"picture": picture.uri, "original": picture.original} if picture else {"picture": None, "original": None}


def _source(figure: Figure) -> str:
    """Where the figure is from, as far as its id does not say."""
    parts = [figure.columns.get(column, "").strip() for column in ("article", "doi", "figure_label")]
    if not any(parts):
        parts = [figure.columns.get("source", "").strip(), figure.image.stem if isinstance(figure.image, Path) else ""]
    parts = [part for part in parts if part not in figure.id]
    return " · ".join(dict.fromkeys(parts))


def _box(figure: Figure, size: tuple[int, int]) -> list[float] | None:
    """The panel's box, in shares of its parent's width and height."""
    try:
        corners = [float(figure.columns[column]) for column in ("x0", "y0", "x1", "y1")]
    except (KeyError, ValueError):
        return None
    shares = [round(corner / side, 4) for corner, side in zip(corners, size * 2, strict=True)]
    return shares if all(0 <= share <= 1 for share in shares) else None
