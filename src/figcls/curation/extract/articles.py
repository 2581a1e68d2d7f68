"""Turn one article into items: a row of the manifest each, with the bytes of its picture."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from figcls.curation.extract.locator import Locator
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


def is_article(place: Place, path: Path) -> bool:
    """As against other XML, such as a packing list. A file that cannot be read counts, so that it is reported."""
    try:
        return jats.is_meant_as_article(place.read(path, jats.MAX_XML_BYTES, jats.TELLING_BYTES))
    except FigclsError:
        return True


def files_named(data: bytes) -> list[str]:
    """The stems of the files that an article links to."""
    return sorted({folded(stem(file_name(href))) for href in linked_files(data)})


def read_xml(
    place: Place, path: Path, data: bytes, name: str, locator: Locator
) -> Iterator[tuple[Article, list[Item]]]:
    """Each article in `data`, the content of the XML file `path`, with its items, whose `article` is `name`.

    A broken file raises its error at once. The pictures are read later, one article at a time.
    """
    articles = XmlReader().read(data, place.name(path))
    record, hashed = _pmc_record(place, path.with_suffix(".json")), hash_bytes(data, 20)

    def item(article: Article, figure: ArticleFigure, number: int) -> Item:
        row = figure_row(article, figure, name, f"{hashed}-{number}", record)
        if files := [file for href in figure.hrefs if (file := locator.locate(place, path, href))]:
            best = min(files, key=lambda file: file.suffix.lower() in NOT_DECODED)
            found = picture(place, best, row, article.fulltext)
        else:
            shortest = min(figure.hrefs, key=len)
            missing = f"{place.name(path)} names the image '{shortest}', which is not in the input."
            found = failure(row, missing, MISSING, article.fulltext)
        found.figure = figure
        return found

    return ((own, [item(own, figure, number) for figure in own.figures]) for number, own in enumerate(articles))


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
    place.watched.add(path)
    if not path.is_file():
        return {}
    try:
        record = json.loads(place.read(path, jats.MAX_XML_BYTES))
    except (ValueError, RecursionError) as error:
        raise FigclsError(f"{place.name(path)} is not valid JSON ({error}). Fetch it again, or remove it.") from None
    return record if isinstance(record, dict) else {}
