"""Reduce an article's markup to plain text. Tags are expected without their namespaces."""

import re
import threading
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate
from typing import TypeAlias

from lxml import etree

Element: TypeAlias = etree._Element

_BLOCKS = (
    *("abstract", "attrib", "break", "caption", "def", "disp-formula", "disp-quote", "fn", "label"),
    *("para", "section-title", "simple-para"),  # Elsevier's
    *("list-item", "p", "preformat", "sec", "td", "term", "th", "title", "verse-line"),
)
_NOT_PROSE = ("alt-text", "annotation", "annotation-xml", "object-id", "permissions", "supplementary-material")
_BOLD, _TEX = "\ufdd0", "\ufdd1"
"""Marks around a stretch of text. Unicode sets these codes aside for a program's own use."""
_TEX_WRAPPER = re.compile(r"(?s)\A.*\\begin\{document\}|\\end\{document\}")
_RULES = f"""<stylesheet version="1.0" xmlns="http://www.w3.org/1999/XSL/Transform">
  <output method="text" encoding="utf-8"/>
  <template match="/"><apply-templates select="*/node()"/></template>
  <template match="{"|".join(_BLOCKS)}"><text> </text><apply-templates/><text> </text></template>
  <template match="{"|".join(_NOT_PROSE)}"/>
  <template match="bold">
    <if test="not(ancestor::bold/parent::*)">{_BOLD}</if><apply-templates/>
    <if test="not(ancestor::bold/parent::*)">{_BOLD}</if>
  </template>
  <template match="tex-math">
    <if test="not(parent::alternatives or ../math)">{_TEX}<value-of select="node()[1][self::text()]"/>{_TEX}</if>
  </template>
</stylesheet>"""
"""In XSLT, because that walks a tree several times as fast as Python, and lets other threads run meanwhile."""


class _Transform(threading.local):
    """lxml would copy the rules at each use in another thread."""

    def __init__(self) -> None:
        self.apply = etree.XSLT(etree.XML(_RULES), regexp=False, access_control=etree.XSLTAccessControl.DENY_ALL)


_transform = _Transform()


def plain_text(element: Element | None) -> str:
    """An element's prose on one line. Blocks are joined by a space; inline markup and MathML add none."""
    return "" if element is None else _tidy(_marked_text(element).replace(_BOLD, ""))


def text_and_bold(elements: Iterable[Element | None]) -> tuple[str, tuple[tuple[int, int], ...]]:
    """The plain texts of the elements on one line, and the start and end of each stretch of it that is bold."""
    marked = " ".join(_marked_text(element) for element in elements if element is not None)
    text = _tidy(marked.replace(_BOLD, ""))
    if _BOLD not in marked:
        return text, ()
    # Spaces are tidied in `text`, so the two are matched by counting the other characters.
    word_ends = [0, *accumulate(map(len, text.split()))]
    pieces = unicodedata.normalize("NFC", marked).split(_BOLD)
    ends = [min(end, word_ends[-1]) for end in accumulate(len("".join(piece.split())) for piece in pieces)]

    def place(count: int) -> int:
        return count + bisect_right(word_ends, count) - 1

    stretches = zip(ends[::2], ends[1::2], strict=False)
    return text, tuple((place(start), place(end - 1) + 1) for start, end in stretches if start < end)


def _marked_text(element: Element) -> str:
    if not len(element):
        return element.text or ""
    pieces = str(_transform.apply(element)).split(_TEX)
    pieces[1::2] = [_TEX_WRAPPER.sub("", formula) for formula in pieces[1::2]]
    return "".join(pieces)


def _tidy(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.split()))
