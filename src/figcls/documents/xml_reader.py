"""The reader of articles in XML, which is JATS or Elsevier's."""

import re

from figcls.documents.elsevier_reader import is_elsevier, read_elsevier
from figcls.documents.jats import is_meant_as_article, jats_articles, parse_xml
from figcls.documents.jats_reader import read_jats
from figcls.documents.records import Article

SUFFIXES = (".xml", ".nxml")
_HREF = re.compile(rb"""(?:href|locator)\s*=\s*["']([^"'<>]+)""")


class XmlReader:
    def read(self, data: bytes, name: str) -> list[Article]:
        root = parse_xml(data, name)
        return [read_elsevier(root)] if is_elsevier(root) else list(map(read_jats, jats_articles(root, name)))


def linked_files(data: bytes) -> list[str] | None:
    """The files that the document names, found quickly. None if it is not meant as an article."""
    return [href.decode(errors="replace") for href in _HREF.findall(data)] if is_meant_as_article(data) else None
