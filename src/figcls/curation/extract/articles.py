"""Turn one article into items: a row of the manifest each, with the bytes of its picture."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from figcls.curation.extract.places import NOT_DECODED, Place, folded, stem
from figcls.documents import jats
from figcls.documents.records import Reader
from figcls.errors import FigclsError
from figcls.runtime.hashing import hash_bytes


@dataclass
class Item:
    """A figure on its way to the manifest. Without `data`, its row has an `error`."""

    row: dict[str, str]
    data: bytes | None = None
    fulltext: str = ""


def picture(place: Place, path: Path, row: dict[str, str], fulltext: str = "") -> Item:
    row = row | {"source": place.name(path)}
    try:
        return Item(row, place.read(path), fulltext)
    except FigclsError as error:
        return Item(row | {"error": str(error)}, None, fulltext)


def files_named(reader: Reader, place: Place, path: Path) -> set[str] | None:
    """The stems of the files that an article links to, or None for other XML, such as a packing list."""
    try:
        data = place.read(path, jats.MAX_XML_BYTES)
    except FigclsError:
        return set()
    if (linked := reader.linked_files(data)) is None:
        return None
    hrefs = (unquote(href).replace("\\", "/") for href in linked)
    return {folded(stem(href.rpartition("/")[2])) for href in hrefs}


def read_article(reader: Reader, place: Place, path: Path, name: str) -> Iterator[Item]:
    """The figures of the XML file `path`, whose rows get `name` as their `article`. A broken file gives one error."""
    try:
        data = place.read(path, jats.MAX_XML_BYTES)
        articles = reader.read(data, place.name(path))
        record = _pmc_record(place, path.with_suffix(".json"))
    except FigclsError as error:
        yield Item({"article": name, "source": place.name(path), "error": str(error)})
        return
    for number, article in enumerate(articles):
        doi, pmcid, fulltext = article.doi or str(record.get("doi") or ""), article.pmcid, article.fulltext
        retracted = record.get("is_retracted") is True or article.retracted
        shared = {
            "article": name,
            "doi": doi,
            # Copies and versions of one article must share a group, wherever they lie.
            "group": doi.lower()
            or (f"PMC{pmcid.removeprefix('PMC')}" if pmcid else f"article-{hash_bytes(data, 20)}-{number}"),
            "retracted": "true" if retracted else "false" if record.get("is_retracted") is False else "",
        }
        licence = str(record.get("license_code") or article.licence)
        for graphic in article.figures:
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
