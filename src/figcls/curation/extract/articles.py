"""Turn one article into items: a row of the manifest each, with the bytes of its picture."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from figcls.curation.extract.places import NOT_DECODED, Place, file_name, folded, stem
from figcls.documents import jats
from figcls.documents.licences import Licence, of_figure, stricter
from figcls.documents.records import Article, ArticleFigure, DocumentError
from figcls.documents.xml_reader import XmlReader, linked_files
from figcls.errors import FigclsError
from figcls.runtime.hashing import hash_bytes

PAGE_BOX = ("page_x0", "page_y0", "page_x1", "page_y1")
MISSING = "picture missing"
NO_FIGURE = ArticleFigure("", "")


@dataclass
class Item:
    """A figure on its way to the manifest. Without `data`, its row has an `error`, of which `cause` is the kind."""

    row: dict[str, str]
    data: bytes | None = None
    fulltext: str = ""
    cause: str = ""
    place: tuple[int, int] = (0, 0)
    """Rows are sorted by it, and a later item replaces an earlier one of the same place."""
    figure: ArticleFigure = NO_FIGURE
    """What the article says of it, which helps to cut it."""


def failure(row: dict[str, str], error: FigclsError | str, cause: str, fulltext: str = "") -> Item:
    return Item(row | {"error": str(error)}, None, fulltext, error.cause if isinstance(error, DocumentError) else cause)


def picture(place: Place, path: Path, row: dict[str, str], fulltext: str = "") -> Item:
    row = row | {"source": place.name(path)}
    try:
        return Item(row, place.read(path), fulltext)
    except FigclsError as error:
        return failure(row, error, "unreadable file", fulltext)


def files_named(place: Place, path: Path) -> set[str] | None:
    """The stems of the files that an article links to, or None for other XML, such as a packing list."""
    try:
        data = place.read(path, jats.MAX_XML_BYTES)
    except FigclsError:
        return set()
    if (linked := linked_files(data)) is None:
        return None
    return {folded(stem(file_name(href))) for href in linked}


def read_xml(place: Place, path: Path, name: str) -> Iterator[tuple[Article | None, list[Item]]]:
    """Each article of the XML file `path` with its items, whose `article` is `name`. A broken file gives one error."""
    try:
        data = place.read(path, jats.MAX_XML_BYTES)
        articles = XmlReader().read(data, place.name(path))
        record = _pmc_record(place, path.with_suffix(".json"))
    except FigclsError as error:
        yield None, [failure({"article": name, "source": place.name(path)}, error, "unreadable XML")]
        return
    hashed = hash_bytes(data, 20)
    for number, article in enumerate(articles):
        items = []
        for figure in article.figures:
            row = figure_row(article, figure, name, f"{hashed}-{number}", record)
            if files := [file for href in figure.hrefs if (file := place.locate(path, href))]:
                best = min(files, key=lambda file: file.suffix.lower() in NOT_DECODED)
                item = picture(place, best, row, article.fulltext)
            else:
                shortest = min(figure.hrefs, key=len)
                missing = f"{place.name(path)} names the image '{shortest}', which is not in the input."
                item = failure(row, missing, MISSING, article.fulltext)
            items.append(replace(item, figure=figure))
        yield article, items


def pdf_items(article: Article, name: str, source: str, hashed: str) -> list[Item]:
    items = []
    for figure in article.figures:
        row = figure_row(article, figure, name, hashed, {}) | {"source": source, "page": str(figure.page)}
        if figure.box:
            box = {column: f"{value:.1f}" for column, value in zip(PAGE_BOX, figure.box, strict=True)}
            items.append(Item(row | box, figure.picture, article.fulltext, figure=figure))
        else:
            missing = f"{source} has the caption of {figure.label}, but its picture was not found."
            items.append(failure(row, missing, MISSING, article.fulltext))
    return items


def figure_row(
    article: Article, figure: ArticleFigure, name: str, hashed: str, record: dict[str, object]
) -> dict[str, str]:
    """`hashed` names an article that has no identifier, and `record` is PMC's."""
    doi, pmcid, licence = article.doi or str(record.get("doi") or ""), article.pmcid, article.licence
    if stated := str(record.get("license_code") or ""):
        licence = stricter(Licence(stated), licence) if licence.code.startswith("CC") else Licence(stated)
    licence = of_figure(licence, f"{figure.caption} {figure.credit}") if figure.licence is None else figure.licence
    retracted = record.get("is_retracted") is True or article.retracted
    return {
        "article": name,
        "doi": doi,
        # Copies and versions of one article must share a group, wherever they lie.
        "group": doi.lower() or (f"PMC{pmcid.removeprefix('PMC')}" if pmcid else f"article-{hashed}"),
        "retracted": "true" if retracted else "false" if record.get("is_retracted") is False else "",
        "figure_id": figure.figure_id,
        "figure_label": figure.label,
        "caption": figure.caption,
        "mentions": figure.mentions,
        "title": article.title,
        "authors": article.authors,
        "year": article.year,
        "licence": licence.code,
        "licence_url": licence.url,
    }


def _pmc_record(place: Place, path: Path) -> dict[str, object]:
    """What PMC says of an article in the JSON file beside it. Damage is an error: it may hide a retraction."""
    if not path.is_file():
        return {}
    try:
        record = json.loads(place.read(path, jats.MAX_XML_BYTES))
    except (ValueError, RecursionError) as error:
        raise FigclsError(f"{place.name(path)} is not valid JSON ({error}). Fetch it again, or remove it.") from None
    return record if isinstance(record, dict) else {}
