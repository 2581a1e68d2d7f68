"""Parse JATS articles and find their text. No DTD, other file or address is ever opened."""

import re
from collections import defaultdict
from collections.abc import Iterable
from html.entities import html5
from pathlib import Path

from lxml import etree

from figcls.documents.labels import sentences
from figcls.documents.prose import Element, plain_text
from figcls.errors import FigclsError

MAX_XML_BYTES = 64 * 2**20
TELLING_BYTES = 20_000
"""So much of a file tells whether it is meant as an article."""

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
_FOREIGN_ENTITY = re.compile(rb"&(?!#|amp;|lt;|gt;|quot;|apos;)")

_FLOATS = ("fig", "fig-group", "figure", "table-wrap", "supplementary-material", "sub-article")
_LINK = re.compile("\ue000([^\ue001]*)\ue001")
_MATHML = "http://www.w3.org/1998/Math/MathML"
_DECLARED = re.compile(rb"""xmlns[^=<>]{0,99}=\s*["']([^"'<>]*)""")


def is_meant_as_article(data: bytes) -> bool:
    """Whether an XML file is an article, even a broken one or a failed download, as against XML of another kind."""
    start = data[:TELLING_BYTES].replace(b"\0", b"")  # Without its zero bytes, UTF-16 markup reads as ASCII.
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
    if has_entities := _FOREIGN_ENTITY.search(data):
        data = _CDATA_OR_ENTITY.sub(_numeric_reference, data)
    try:
        root = etree.fromstring(data.lstrip(), parser)
    except etree.XMLSyntaxError as error:
        raise FigclsError(f"{name} is not well-formed XML: {error.msg}") from None
    if has_entities or b"\0" in data[:4]:
        _replace_entities(root)
    for element in _in_namespaces(root, data):
        element.tag = element.tag.rpartition("}")[2]
    return root


def _in_namespaces(root: Element, data: bytes) -> list[Element]:
    """Less the many parts of a formula, whose tags are never looked at. Asking each element would be slow."""
    declared = {name.decode(errors="replace") for name in _DECLARED.findall(data)}
    if b"\0" in data[:4] or not all(re.fullmatch(r"[\w:/.#-]*", name, re.ASCII) for name in declared):
        return root.xpath("descendant-or-self::*[namespace-uri()]")
    formulas = (f"{{{_MATHML}}}{tag}" for tag in ("math", "annotation", "annotation-xml"))
    return list(root.iter(*formulas, *(f"{{{name}}}*" for name in declared - {_MATHML, ""})))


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
        for sentence in sentences(plain_text(paragraph)):
            parts = _LINK.split(sentence)
            for target in "|".join(parts[1::2]).split("|"):
                found[target].append("".join(parts[::2]))
    return found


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
