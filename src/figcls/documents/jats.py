"""Parse JATS articles and reduce their markup to plain text. No DTD, other file or address is ever opened."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from html.entities import html5
from itertools import islice
from pathlib import Path
from typing import TypeAlias

from lxml import etree

from figcls.documents.labels import SENTENCE_END
from figcls.errors import FigclsError

Element: TypeAlias = etree._Element

MAX_XML_BYTES = 64 * 2**20

# JATS names its characters as HTML does, plus ISO's Greek sets (&agr; to &ohgr; are here in Unicode's order).
_GREEK = "a b g d e z ee th i k l m n x o p r sf s t u ph kh ps oh"
_ACCENTED = {
    f"{name}gr": letter
    for name, letter in zip(
        "aac eac eeac iac oac uac ohac idi udi idia udia Aac Eac EEac Iac Oac Uac OHac Idi Udi".split(),  # noqa: SIM905
        "άέήίόύώϊϋΐΰΆΈΉΊΌΎΏΪΫ",
        strict=True,
    )
}
_BOLD = {f"b.{name[:-1]}": text for name, text in html5.items() if name.endswith(";") and "Α" <= text <= "ϵ"}
_CHARACTERS = (
    {name.removesuffix(";"): text for name, text in html5.items()}
    | {f"{name}gr": chr(ord("α") + index) for index, name in enumerate(_GREEK.split())}
    | {f"{name.upper()}gr": chr(ord("α") + index).upper() for index, name in enumerate(_GREEK.split())}
    | _ACCENTED
    | _BOLD
)
_CDATA_OR_ENTITY = re.compile(rb"<!\[CDATA\[.*?(?:\]\]>|\Z)|&([\w.]+);", re.DOTALL)
_FOREIGN_ENTITY = re.compile(rb"&(?!amp;|lt;|gt;|quot;|apos;)[\w.]+;")

_BLOCKS = {
    *("abstract", "attrib", "break", "caption", "def", "disp-formula", "disp-quote", "fn", "label"),
    *("para", "section-title", "simple-para"),  # Elsevier's
    *("list-item", "p", "preformat", "sec", "td", "term", "th", "title", "verse-line"),
}
_FLOATS = ("fig", "fig-group", "figure", "table-wrap", "supplementary-material", "sub-article")
_LINK = re.compile("\ue000([^\ue001]*)\ue001")
_BOLD_FLAG = "\0"  # XML cannot hold this character
_NOT_PROSE = {"alt-text", "annotation", "annotation-xml", "object-id", "permissions", "supplementary-material"}


def is_meant_as_article(data: bytes) -> bool:
    """Whether an XML file is an article, even a broken one or a failed download, as against XML of another kind."""
    start = data[:20_000].replace(b"\0", b"")  # Without its zero bytes, UTF-16 markup reads as ASCII.
    root = re.search(rb"<(?:\w+:)?(\w[\w.-]*)", start)
    if root and root[1].lower() == b"manifest":  # a packing list, which may name an <article>
        return False
    known = b"html", b"error", b"full-text-retrieval-response", b"service-error"
    return (
        not root
        or root[1].lower() in known
        or re.search(rb"[<:](?:simple-|converted-)?article\b(?![-.])", start) is not None
    )


def parse_xml(data: bytes, name: str) -> Element:
    """The root of an XML file, with named characters resolved and namespaces dropped from the tags."""
    if len(data) > MAX_XML_BYTES:
        raise FigclsError(f"{name} is larger than {MAX_XML_BYTES >> 20} MB, the limit for an article's XML.")
    parser = etree.XMLParser(
        resolve_entities=False, load_dtd=False, no_network=True, remove_comments=True, remove_pis=True
    )
    if _FOREIGN_ENTITY.search(data):
        data = _CDATA_OR_ENTITY.sub(_numeric_reference, data)
    try:
        root = etree.fromstring(data.lstrip(), parser)
    except etree.XMLSyntaxError as error:
        raise FigclsError(f"{name} is not well-formed XML: {error.msg}") from None
    _replace_entities(root)
    for element in root.xpath("descendant-or-self::*[namespace-uri()]"):
        element.tag = element.tag.rpartition("}")[2]
    return root


def parse_articles(data: bytes, name: str) -> list[Element]:
    """The `<article>`s of a JATS file."""
    return jats_articles(parse_xml(data, name), name)


def jats_articles(root: Element, name: str) -> list[Element]:
    if not (articles := [part for part in root.iter("article") if part.xpath("front | body | floats-group")]):
        raise FigclsError(f"{name} is not a JATS article: it has no <article> with a <front> or a <body>.")
    return articles


def _numeric_reference(match: re.Match[bytes]) -> bytes:
    text = _CHARACTERS.get(match[1].decode()) if match[1] else None
    return b"".join(b"&#%d;" % ord(character) for character in text) if text else match[0]


def _replace_entities(root: Element) -> None:
    """Put in what the file's own entities stand for, if that is a short plain text. The others give nothing."""
    dtd = root.getroottree().docinfo.internalDTD
    declared = {entity.name: entity.content or "" for entity in dtd.iterentities()} if dtd is not None else {}
    for entity in root.iter(etree.Entity):
        if entity.name in declared:
            text = declared[entity.name] if re.fullmatch("[^&<]{0,200}", declared[entity.name]) else ""
        else:  # Named characters get this far in UTF-16 files.
            text = _CHARACTERS.get(entity.name, entity.text)
        entity.tail = text + (entity.tail or "")
    etree.strip_elements(root, etree.Entity, with_tail=False)


def plain_text(element: Element | None) -> str:
    """An element's prose on one line. Blocks are joined by a space; inline markup and MathML add none."""
    return "" if element is None else unicodedata.normalize("NFC", " ".join("".join(_collect(element, [])).split()))


def text_and_bold(elements: Iterable[Element | None]) -> tuple[str, tuple[tuple[int, int], ...]]:
    """The plain texts of the elements on one line, and the start and end of each stretch of it that is bold."""
    parts = [element for element in elements if element is not None]
    text = " ".join(filter(None, map(plain_text, parts)))
    flagged = " ".join("".join(_collect(part, [], flag_bold=True)) for part in parts)
    # Spaces are tidied in `text`, so the two are matched by the other characters alone.
    places = (match.start() for match in re.finditer(r"\S", text))
    spans: list[tuple[int, int]] = []
    for index, piece in enumerate(unicodedata.normalize("NFC", flagged).split(_BOLD_FLAG)):
        own = list(islice(places, len("".join(piece.split()))))
        if index % 2 and own:
            spans.append((own[0], own[-1] + 1))
    return text, tuple(spans)


def citing_sentences(links: Iterable[tuple[Element, str]]) -> dict[str, list[str]]:
    """For each id, the sentences that hold a link to it. A link is given with its ids. The tree is spoiled by this."""
    paragraphs: dict[Element, None] = {}
    for link, targets in links:
        paragraph, enclosing = (next(link.iterancestors(*tags), None) for tags in (("p", "para"), _FLOATS))
        if paragraph is not None and enclosing is None:
            link.text = f"\ue000{'|'.join(targets.split())}\ue001{link.text or ''}"
            paragraphs[paragraph] = None
    found = defaultdict(list)
    for paragraph in paragraphs:
        etree.strip_elements(paragraph, *_FLOATS, with_tail=False)
        for sentence in SENTENCE_END.split(plain_text(paragraph)):
            for target in "|".join(_LINK.findall(sentence)).split("|"):
                found[target].append(_LINK.sub("", sentence))
    return found


def _collect(element: Element, pieces: list[str], flag_bold: bool = False) -> list[str]:
    pieces.append(element.text or "")
    for child in element:
        if (tag := child.tag) == "tex-math":
            if element.tag != "alternatives" and element.find("math") is None:
                pieces.append(re.sub(r"(?s)\A.*\\begin\{document\}|\\end\{document\}", "", child.text or ""))
        elif flag_bold and tag == "bold":
            pieces += _BOLD_FLAG, *_collect(child, []), _BOLD_FLAG
        elif tag not in _NOT_PROSE:
            space = " " if tag in _BLOCKS else ""
            pieces.append(space)
            _collect(child, pieces, flag_bold).append(space)
        pieces.append(child.tail or "")
    return pieces


def full_text(article: Element) -> str:
    """The title, abstracts and body of an `<article>`, with a blank line between them."""
    parts = article.xpath("front/article-meta/title-group/article-title | front/article-meta/abstract | body")
    return "\n\n".join(filter(None, map(plain_text, parts)))


def article_text(path: Path) -> str:
    """The title, abstracts and body of a JATS file as plain text."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_XML_BYTES + 1)
    except OSError as error:
        raise FigclsError(f"{path} cannot be read: {error.strerror}.") from None
    return full_text(parse_articles(data, str(path))[0])
