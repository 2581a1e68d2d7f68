"""Turn one article into items: a row of the manifest each, with the bytes of its picture."""

import hashlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from figcls.curation.extract.places import NOT_DECODED, Place, folded, stem
from figcls.data import jats, jats_figures
from figcls.errors import FigclsError

_HREF = re.compile(rb"""href\s*=\s*["']([^"'<>]+)""")


@dataclass
class Item:
    """A figure on its way to the manifest. Without `data`, its row has an `error`."""

    row: dict[str, str]
    data: bytes | None = None
    fulltext: str = ""


def digest(data: bytes | str, length: int = 20) -> str:
    return hashlib.sha256(data if isinstance(data, bytes) else data.encode(errors="replace")).hexdigest()[:length]


def picture(place: Place, path: Path, row: dict[str, str], fulltext: str = "") -> Item:
    row = row | {"source": place.name(path)}
    try:
        return Item(row, place.read(path), fulltext)
    except FigclsError as error:
        return Item(row | {"error": str(error)}, None, fulltext)


def files_named(place: Place, path: Path) -> set[str] | None:
    """The stems of the files that an article links to, or None for other XML, such as a packing list."""
    try:
        data = place.read(path, jats.MAX_XML_BYTES)
    except FigclsError:
        return set()
    if not jats.is_meant_as_article(data):
        return None
    hrefs = (unquote(href.decode(errors="replace")).replace("\\", "/") for href in _HREF.findall(data))
    return {folded(stem(href.rpartition("/")[2])) for href in hrefs}


def read_article(place: Place, path: Path, name: str) -> Iterator[Item]:
    """The figures of the XML file `path`, whose rows get `name` as their `article`. A broken file gives one error."""
    try:
        data = place.read(path, jats.MAX_XML_BYTES)
        articles = jats.parse_articles(data, place.name(path))
        record = _pmc_record(place, path.with_suffix(".json"))
    except FigclsError as error:
        yield Item({"article": name, "source": place.name(path), "error": str(error)})
        return
    for number, article in enumerate(articles):
        doi, pmcid = jats_figures.article_id(article, "doi"), jats_figures.article_id(article, "pmc", "pmcid")
        doi = doi or str(record.get("doi") or "")
        retracted = record.get("is_retracted") is True or jats_figures.is_marked_retracted(article)
        shared = {
            "article": name,
            "doi": doi,
            # Copies and versions of one article must share a group, wherever they lie.
            "group": doi.lower()
            or (f"PMC{pmcid.removeprefix('PMC')}" if pmcid else f"article-{digest(data)}-{number}"),
            "retracted": "true" if retracted else "false" if record.get("is_retracted") is False else "",
        }
        licence = str(record.get("license_code") or jats_figures.article_licence(article))
        fulltext = jats.full_text(article)
        for graphic in jats_figures.graphics(article):
            row = shared | {
                "figure_id": graphic.figure_id,
                "figure_label": graphic.label,
                "caption": graphic.caption,
                "licence": licence if graphic.licence is None else graphic.licence,
            }
            files = [file for href in graphic.hrefs if (file := place.locate(path.parent, href))]
            if files:
                yield picture(place, min(files, key=lambda file: file.suffix.lower() in NOT_DECODED), row, fulltext)
            else:
                missing = f"{place.name(path)} names the image '{graphic.hrefs[0]}', which is not in the input."
                yield Item(row | {"error": missing}, None, fulltext)


def _pmc_record(place: Place, path: Path) -> dict[str, object]:
    """What PMC says of an article in the JSON file beside it. Damage is an error: it may hide a retraction."""
    if not path.is_file():
        return {}
    try:
        record = json.loads(place.read(path, jats.MAX_XML_BYTES))
    except (ValueError, RecursionError) as error:
        raise FigclsError(f"{place.name(path)} is not valid JSON ({error}). Fetch it again, or remove it.") from None
    return record if isinstance(record, dict) else {}
