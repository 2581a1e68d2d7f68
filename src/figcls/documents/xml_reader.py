"""The reader of articles in XML, which is JATS or Elsevier's."""

import re

from figcls.documents.elsevier_reader import is_elsevier, read_elsevier
from figcls.documents.jats import jats_articles, parse_xml
from figcls.documents.jats_reader import read_jats
from figcls.documents.records import Article

SUFFIXES = (".xml", ".nxml")
_LINKS = [re.compile(name + rb"""\s*=\s*["']([^"'<>]+)""") for name in (b"href", b"locator")]
"""A pattern that begins with one fixed word is searched for several times as fast."""


class XmlReader:
    def read(self, data: bytes, name: str) -> list[Article]:
        root = parse_xml(data, name)
        return [read_elsevier(root)] if is_elsevier(root) else list(map(read_jats, jats_articles(root, name)))


def linked_files(data: bytes) -> list[str]:
    """The files that the document names, found quickly, even if it is not well-formed."""
    return [href.decode(errors="replace") for pattern in _LINKS for href in pattern.findall(data)]
