"""ImageCLEF's text files: labels, captions and articles."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from figcls.console import log, progress
from figcls.data.figure import Figure
from figcls.data.formats import SUFFIXES
from figcls.data.tables import read_text
from figcls.data.taxonomy import CLASS_NAMES
from figcls.errors import FigclsError


def bare_id(name: str) -> str:
    """An id without folders or an image's suffix. Other dots are part of it, as in `DRP2011-927852.001`."""
    name = name.strip().replace("\\", "/").rpartition("/")[2]
    stem, dot, suffix = name.rpartition(".")
    return stem if dot + suffix.lower() in SUFFIXES else name


def read_labels(path: Path) -> list[tuple[str, str]]:
    """The (panel, code) on each line, whatever parts the two. Lines before the first pair are a title or header."""
    pairs = []
    for number, line in enumerate(read_text(path).splitlines(), start=1):
        cells = re.findall(r"""[^\s,;|"']+""", line)
        if len(cells) >= 2 and (cells[1].upper() in CLASS_NAMES or cells[1].upper() == "COMP"):
            pairs.append((bare_id(cells[0]), cells[1].upper()))
        elif cells and (pairs or (len(cells) == 2 and re.search(r"\d[-_.]\w*\d", cells[0]))):
            raise FigclsError(f"{path}, line {number}: expected a panel's id and a class code, not '{line[:80]}'.")
    if not pairs:
        raise FigclsError(f"{path} has no line with a panel's id and an ImageCLEF class code.")
    return pairs


def read_captions(path: Path) -> list[tuple[str, str]]:
    """The (figure, caption) on each line. The organisers' files have a tab and no quoting; a re-saved one may."""
    pairs = []
    for line in re.split(r"[\r\n]+", read_text(path)):
        if match := re.match(r"""\s*"?([^\s,;|"]+)"? *([\t,;|])(.*)""", line):
            figure, delimiter, caption = match[1], match[2], match[3].strip().rstrip(match[2])
            if re.fullmatch(r'"([^"]|"")*+"', caption):
                caption = next(csv.reader([caption], delimiter=delimiter))[0]
            pairs.append((bare_id(figure), caption.strip()))
    if not pairs:
        raise FigclsError(f"{path} has no line with a figure's id, a tab and its caption.")
    return pairs


def add_text(figures: Sequence[Figure], captions: dict[str, str], articles: Sequence[Path]) -> None:
    """Give figures, whose `group` is their compound figure's id, their captions and articles.

    Where the article is found it becomes the group, since all its figures share its text.
    """
    from lxml import etree

    panels = defaultdict(list)
    for figure in figures:
        figure.caption = captions.get(figure.group or "") or None
        panels[figure.group].append(figure)
    with progress("Matching articles", len(articles)) as advance:
        for path in articles:
            try:
                for _, article in etree.iterparse(str(path), tag="article", resolve_entities=False, recover=True):
                    _add_article(article, path, panels)
                    article.clear()  # The file of 2013 holds tens of thousands.
            except (etree.XMLSyntaxError, OSError) as error:
                log.warning(f"{path} is left out, as it cannot be read as XML: {error}")
            advance(1)


def _add_article(article: Any, path: Path, panels: dict[str | None, list[Figure]]) -> None:
    fulltext = None
    for name, element in _pictures(article):
        for figure in panels.get(bare_id(name), []):
            figure.caption = figure.caption or _words(element.find("caption")) or None
            if element.tag == "figure":
                fulltext = fulltext or " ".join(_words(article.find(tag)) for tag in ("title", "abstract", "fulltext"))
                figure.fulltext = fulltext.strip() or None
            else:
                figure.fulltext_file = path
            doi = article.get("doi") or article.findtext("front//article-id[@pub-id-type='doi']")
            figure.group = (doi or "").strip() or (figure.group if element.tag == "figure" else path.stem)


def _pictures(article: Any) -> Iterator[tuple[str, Any]]:
    """Each picture's name and the element with its caption, in the format of 2013 or in JATS."""
    for element in article.iterfind("figures/figure"):
        yield element.get("iri", ""), element
    for element in article.iter("fig"):
        for graphic in element.iter("graphic"):
            yield graphic.get("{http://www.w3.org/1999/xlink}href", ""), element


def _words(element: Any) -> str:
    if element is None:
        return ""
    for block in element.iter("title", "p"):
        block.tail = " " + (block.tail or "")
    return " ".join("".join(element.itertext()).split())
