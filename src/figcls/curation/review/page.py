"""Put the figures, the manifest and the files of `assets/` into one HTML file."""

import base64
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined

from figcls.curation.review.cards import Card, in_test, parent_of
from figcls.curation.review.guesses import Guess
from figcls.curation.review.likeness import Likeness
from figcls.curation.review.pictures import Picture
from figcls.curation.review.sample import Sample
from figcls.curation.review.saved import parent_key, row_keys, short_hash
from figcls.data.columns import SORTED_BY
from figcls.data.figure import Figure
from figcls.data.images.crops import is_crop
from figcls.data.splits import in_sample
from figcls.data.taxonomy import CLASS_NAMES, spell_out
from figcls.runtime.runs import PRETRAINED

SIGNATURE = '<meta name="generator" content="figcls review">'
SCRIPTS = (
    *("base", "storage", "work", "classes", "similar", "view", "cards", "grid", "selection", "details", "filters"),
    *("panels", "commands", "naming", "boxes", "accuracy", "earlier", "save", "main"),
)
LONGEST_TEXT = 5000
"""Characters of a caption that are shown and searched. The saved manifest has them all."""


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


def page_data(
    figures: Sequence[Figure], guesses: Sequence[Guess], cards: Sequence[Card], alike: Likeness, sample: Sample | None
) -> dict[str, Any]:
    """What the scripts know of every row, and of the figures that are shown."""
    # Panels share their texts and their parent, so each of those is held once.
    texts: dict[str, int] = {}
    parents, shown, tested = {}, [], in_test(figures)
    for card, cluster, place in zip(cards, alike.clusters.tolist(), alike.places.tolist(), strict=True):
        figure, guess = figures[card.row], guesses[card.row]
        own = _texts(figure, card)
        entry: dict[str, Any] = {
            "row": card.row,
            "content": card.picture.content if card.picture else short_hash(own["caption"]),
            "name": figure.id,
            "texts": [texts.setdefault(text, len(texts)) for text in own.values()],
            "guess": guess.name,
            "confidence": guess.confidence,
            "doubt": guess.doubt,
            "badCut": guess.doubtful_cut,
            "test": tested[card.row],
            "cluster": cluster,
            "place": place,
            **_image(card.picture),
        }
        if card.parent and (path := parent_of(figure)):
            entry |= {"parent": parent_key(path, figure), "box": _box(figure, card.parent.size)}
            parents[entry["parent"]] = card.parent
            if is_crop(figure.image):  # as when she drew it, with no file to hash
                entry["content"] = card.parent.content
        if sample:
            entry |= {"group": short_hash(sample.groups[card.row]), "learned": _may_be_learned(figure)}
        shown.append(entry)
    rows = {
        "keys": row_keys(figures),
        "labels": [figure.label or "" for figure in figures],
        "testRows": [row for row, figure in enumerate(figures) if figure.split == "test"],
        "sampleRows": [row for row, figure in enumerate(figures) if in_sample(figure)],
        "skipRows": [row for row, figure in enumerate(figures) if figure.skip],
    }
    return rows | {
        "version": short_hash(rows, [(figure["row"], figure["content"]) for figure in shown], bool(sample)),
        "sample": sample and {"whole": sample.whole},
        "figures": shown,
        "textNames": list(own),
        "texts": list(texts),
        "parents": {key: _image(one) | {"size": one.size, "content": one.content} for key, one in parents.items()},
        "vectors": base64.b64encode(alike.vectors.tobytes()).decode(),
    }


def class_data(figures: Sequence[Figure], guesses: Sequence[Guess]) -> dict[str, Any]:
    """The classes that the model guesses, and the ImageCLEF classes with their titles if any is in use."""
    guessed = {guess.name for guess in guesses} - {""}
    in_use = not guessed.isdisjoint(CLASS_NAMES) or any(figure.label in CLASS_NAMES for figure in figures)
    return {"guessed": sorted(guessed), "titles": [(code, spell_out(code)) for code in CLASS_NAMES if in_use]}


def _image(picture: Picture | None) -> dict[str, Any]:
    return {"picture": picture.uri, "original": picture.original} if picture else {"picture": None, "original": None}


def _texts(figure: Figure, card: Card) -> dict[str, str]:
    def cell(*names: str) -> str:
        return next(filter(None, (figure.columns.get(name, "").strip() for name in names)), "")

    article = cell("title", "article", "doi", "group")
    where = [cell("figure_label"), cell("page") and f"page {cell('page')}", cell("authors"), cell("year"), cell("doi")]
    where.append(cell("article", "source") or (figure.image.stem if isinstance(figure.image, Path) else ""))
    return {
        "caption": (figure.caption or ("" if card.picture else figure.fulltext) or "")[:LONGEST_TEXT],
        "letter": cell("panel"),
        "subcaption": cell("subcaption")[:LONGEST_TEXT],
        "article": article,
        "source": " · ".join(dict.fromkeys(part for part in where if part not in ("", article, figure.id))),
        "licence": cell("licence", "license"),
    }


def _box(figure: Figure, size: tuple[int, int]) -> list[int] | None:
    """The panel's box in its parent's pixels, if it lies within them."""
    try:
        left, top, right, bottom = (round(float(figure.columns[column])) for column in ("x0", "y0", "x1", "y1"))
    except (KeyError, ValueError, OverflowError):
        return None
    return [left, top, right, bottom] if 0 <= left < right <= size[0] and 0 <= top < bottom <= size[1] else None


def _may_be_learned(figure: Figure) -> bool:
    """Whether the model that guessed may have been trained on this figure's label, and so be right by heart."""
    return bool(figure.label) and figure.split != "test" and figure.columns.get(SORTED_BY) != PRETRAINED
