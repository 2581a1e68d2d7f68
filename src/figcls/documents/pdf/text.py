"""A page's text as lines, each with its place and font. PDFium gives only characters."""

import ctypes
import math
import re
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from figcls.runtime.boxes import Box, overlap_x, overlap_y, turned, union

WORD = re.compile(r"[^ \t\r\n\xa0\u2000-\u200a\u202f\x02]+\x02?")
"""PDFium turns a hyphen at the end of a line into the character 2, and runs the next line on."""
ASCENT, DESCENT = 0.78, 0.22
WIDEST_SPACE = 2.5
"""In font sizes. Less parts a label from what stands before it, which may be the caption of the next column."""
BOLD = re.compile(r"bold|black|heavy|demi|medi|[.+-]B[dI]?(?:\+\w+)?$|BX\d", re.IGNORECASE)


class Style(NamedTuple):
    font: str
    size: float
    turns: int
    """The right angles, clockwise, that make the text upright on the page without its own rotation."""

    @property
    def bold(self) -> bool:
        return bool(BOLD.search(self.font))


@dataclass(eq=False)
class Line:
    text: str
    box: Box
    style: Style
    """That of most of its characters."""
    opening: Style
    """That of its first word."""
    furniture: bool = False
    """Whether it is a running head, a page number or the like."""


@dataclass(eq=False)
class Page:
    """Seen so that its text of `turns` is upright."""

    index: int
    size: tuple[float, float]
    lines: list[Line]
    """In the order in which they are drawn, which is mostly that of reading."""
    turns: int = 0

    def seen(self, turns: int) -> "Page":
        if not (by := turns - self.turns):
            return self
        lines = [replace(line, box=turned(line.box, by, self.size)) for line in self.lines]
        return Page(self.index, (self.size[1], self.size[0]) if by % 2 else self.size, lines, turns)

    @property
    def upright(self) -> list[Line]:
        return [line for line in self.lines if line.style.turns == self.turns and not line.furniture]


def read_page(page: pdfium.PdfPage, index: int) -> Page:
    """The page as most of its text is read."""
    left, bottom, right, top = page.get_bbox()
    size, lines = (right - left, top - bottom), []
    for text, start, end, baseline, style, opening in _runs(page):
        # In the frame of the run, the page's corner lies at (x, y).
        x, y = ((left, -top), (bottom, left), (-right, bottom), (-top, -right))[style.turns]
        box = start - x, baseline - y - ASCENT * style.size, end - x, baseline - y + DESCENT * style.size
        box = turned(box, -style.turns, size[:: -1 if style.turns % 2 else 1])
        if box[2] > 0 and box[3] > 0 and box[0] < size[0] and box[1] < size[1]:
            lines.append(Line(text, box, style, opening))
    letters = Counter({page.get_rotation() // 90: 40})
    for line in lines:
        letters[line.style.turns] += len(line.text)
    return Page(index, size, lines).seen(letters.most_common(1)[0][0])


def _runs(page: pdfium.PdfPage) -> list[tuple[str, float, float, float, Style, Style]]:
    """Words that follow each other on one baseline. Places are along and across their own direction."""
    textpage = page.get_textpage()
    handle, text = textpage.raw, _characters(textpage)
    x, y, left, right, bottom, top = (ctypes.c_double() for _ in range(6))
    runs: list[Any] = []
    run: Any = None
    styles = _Styles(handle)
    for word in WORD.finditer(text):
        first, last = word.span()
        if not (style := styles.at(first)):
            continue
        raw.FPDFText_GetCharOrigin(handle, first, x, y)
        raw.FPDFText_GetCharBox(handle, last - 1, left, right, bottom, top)
        if style.turns == 0:
            start, end, baseline = x.value, right.value, -y.value
        elif style.turns == 1:
            start, end, baseline = y.value, top.value, x.value
        elif style.turns == 2:
            start, end, baseline = -x.value, -left.value, y.value
        else:
            start, end, baseline = -y.value, -bottom.value, -x.value
        size = max(style.size, run[4].size) if run else 0
        if not (
            run
            and style.turns == run[4].turns
            and abs(baseline - run[3]) < 0.6 * size
            and -size < start - run[2] < (1.2 if word[0].startswith(("Fig", "FIG")) else WIDEST_SPACE) * size
        ):
            runs.append(run := [[], start, end, baseline, style, style, {}])
        elif style.size > run[4].size:  # it began with a superscript
            run[3:5] = baseline, style
        run[0].append(word[0])
        run[2] = max(run[2], end, start + style.size / 4)
        run[6][style] = run[6].get(style, 0) + last - first
    textpage.close()
    return [(" ".join(r[0]), r[1], r[2], r[3], max(r[6], key=r[6].get), r[5]) for r in runs]


def _characters(textpage: pdfium.PdfTextPage) -> str:
    """One for each of PDFium's indices. Its whole text is quicker to get, but lacks some and blurs others."""

    def at(index: int) -> str:
        code = raw.FPDFText_GetUnicode(textpage.raw, index)
        return "\x02" if code == 0xFFFE else chr(code) if 0 < code < 0x110000 else "\ufffd"

    if len(text := textpage.get_text_range()) != (count := textpage.count_chars()):
        return "".join(map(at, range(count)))
    return re.sub("[\0\ufffe]", lambda blurred: at(blurred.start()), text)


class _Styles(dict[int, Style | None]):
    """By the address of the text object, which many words share. Text that is clipped away has none."""

    def __init__(self, textpage: Any) -> None:
        self.textpage, self.matrix, self.name = textpage, raw.FS_MATRIX(), ctypes.create_string_buffer(256)

    def at(self, index: int) -> Style | None:
        key = int.from_bytes(text_object := raw.FPDFText_GetTextObject(self.textpage, index))
        if key not in self and _is_clipped(text_object):
            self[key] = None
        if key not in self:
            matrix = self.matrix
            raw.FPDFText_GetMatrix(self.textpage, index, matrix)
            raw.FPDFText_GetFontInfo(self.textpage, index, self.name, len(self.name), None)
            size = abs(raw.FPDFText_GetFontSize(self.textpage, index)) * math.hypot(matrix.c, matrix.d)
            if size < 2:  # a bitmap font may have any unit
                raw.FPDFText_GetLooseCharBox(self.textpage, index, box := raw.FS_RECTF())
                size = round(max(box.top - box.bottom, box.right - box.left))
            font = re.sub(r"^[A-Z]{6}\+", "", self.name.value.decode("latin-1"))
            self[key] = Style(font, max(1, round(size, 1)), round(math.atan2(matrix.b, matrix.a) / (math.pi / 2)) % 4)
        return self[key]


def _is_clipped(item: Any) -> bool:
    """A figure is often a window on a whole page of the manuscript, whose other text is there but unseen."""
    clip = raw.FPDFPageObj_GetClipPath(item)
    x, y, left, bottom, right, top = (ctypes.c_float() for _ in range(6))
    for path in range(raw.FPDFClipPath_CountPaths(clip)):
        points = []
        for segment in range(raw.FPDFClipPath_CountPathSegments(clip, path)):
            raw.FPDFPathSegment_GetPoint(raw.FPDFClipPath_GetPathSegment(clip, path, segment), x, y)
            points.append((x.value, y.value, x.value, y.value))
        raw.FPDFPageObj_GetBounds(item, left, bottom, right, top)
        own = left.value, bottom.value, right.value, top.value
        if points and min(overlap_x(own, union(points)), overlap_y(own, union(points))) < 0:
            return True
    return False
