"""ImageCLEF's text files: labels, captions and articles."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from lxml import etree

from figcls.data.figure import Figure
from figcls.data.images.formats import SUFFIXES
from figcls.data.taxonomy import CLASS_NAMES
from figcls.data.text_files import read_text
from figcls.documents.jats import MAX_XML_BYTES, parse_articles
from figcls.documents.prose import Element, plain_text
from figcls.errors import FigclsError
from figcls.runtime.console import log, progress

CODES = frozenset({*CLASS_NAMES, "COMP"})
"""COMP, for compound figures, is a class of 2013 only."""

CAPTION = re.compile(
    r"""^[ ]*"?(?P<figure>[^\s,;|"]+)"?[ ]*(?P<delimiter>[\t,;|])[ ]*
    (?: "(?P<quoted>(?:[^"\t]|"")*+)"[ ]*(?=(?P=delimiter)|$) | (?P<plain>.*) )""",
    re.MULTILINE | re.VERBOSE,
)
"""The organisers' files have a tab and no quoting, even of commas and quotes. One saved by Excel may have both."""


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
        if len(cells) >= 2 and CODES.intersection([cells[0].upper(), cells[1].upper()]):
            panel, code = cells[:2] if cells[1].upper() in CODES else cells[1::-1]
            pairs.append((bare_id(panel), code.upper()))
        elif cells and (pairs or re.search(r"\d[-_.].*\d$", cells[0])):
            raise FigclsError(f"{path}, line {number}: expected a panel's id and a class code, not '{line[:80]}'.")
    if not pairs:
        raise FigclsError(f"{path} has no line with a panel's id and an ImageCLEF class code.")
    return pairs


def read_captions(path: Path) -> list[tuple[str, str]]:
    """The (figure, caption) on each line."""
    pairs = []
    for match in CAPTION.finditer(re.sub(r"\r\n?", "\n", read_text(path))):
        caption = match["plain"].rstrip(match["delimiter"]) if match["plain"] else match["quoted"] or ""
        pairs.append((bare_id(match["figure"]), (caption if match["plain"] else caption.replace('""', '"')).strip()))
    if not pairs:
        raise FigclsError(f"{path} has no line with a figure's id, a tab and its caption.")
    return pairs


def add_text(figures: Sequence[Figure], captions: dict[str, str], articles: Sequence[Path]) -> None:
    """Give figures, whose `group` is their compound figure's id, their captions and articles.

    Where the article is found it becomes the group, since all its figures share its text.
    """
    panels = defaultdict(list)
    for figure in figures:
        figure.caption = captions.get(figure.group or "") or None
        panels[figure.group].append(figure)
    if captions and not any(figure.caption for figure in figures):
        log.warning(
            f"No caption belongs to any figure: their ids are like {next(iter(captions))}, not {figures[0].group}."
        )
    with progress("Matching articles", len(articles)) as advance:
        for path in articles:
            try:
                for article in _articles(path):
                    _add_article(article, path, panels)
            except (etree.XMLSyntaxError, FigclsError, OSError) as error:
                log.warning(f"{path} cannot be read as XML, so its figures may lack their text: {error}")
            advance(1)


def _articles(path: Path) -> Iterator[Element]:
    """The articles of a file. Those of 2013 are streamed, as one file holds tens of thousands. No DTD is opened."""
    with path.open("rb") as file:
        is_2013 = re.search(rb"<article\s[^>]*\bdoi\s*=", file.read(4096))
        file.seek(0)
        if not is_2013:
            yield from parse_articles(file.read(MAX_XML_BYTES + 1), str(path))
            return
        parser = etree.iterparse(
            file, tag="article", resolve_entities=False, recover=True, remove_comments=True, remove_pis=True
        )
        for _, article in parser:
            yield article
            article.clear()
    if errors := parser.error_log.filter_from_fatals():
        log.warning(f"{path} is damaged at line {errors[0].line}, so some text may be lost: {errors[0].message}")


def _add_article(article: Element, path: Path, panels: dict[str | None, list[Figure]]) -> None:
    fulltext = None
    for name, element in _pictures(article):
        for figure in panels.get(bare_id(name), []):
            figure.caption = figure.caption or plain_text(element.find("caption")) or None
            if element.tag == "figure":
                fulltext = fulltext or " ".join(
                    plain_text(article.find(tag)) for tag in ("title", "abstract", "fulltext")
                )
                figure.fulltext = fulltext.strip() or None
            else:
                figure.fulltext_file = path
            doi = article.get("doi") or article.findtext("front//article-id[@pub-id-type='doi']")
            figure.group = (doi or "").strip() or (
                figure.group if element.tag == "figure" else f"{path.parent.name}/{path.stem}"
            )


def _pictures(article: Element) -> Iterator[tuple[str, Element]]:
    """Each picture's name and the element with its caption, in the format of 2013 or in JATS."""
    for element in article.iterfind("figures/figure"):
        yield element.get("iri", ""), element
    for element in article.iter("fig"):
        for graphic in element.iter("graphic"):
            yield next((href for name, href in graphic.items() if name.endswith("href")), ""), element
