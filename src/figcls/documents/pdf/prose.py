"""What holds throughout a document: its running heads, the font of its body, and how its words are spelled."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from statistics import median

from figcls.documents.labels import LABEL
from figcls.documents.pdf.text import Line, Page
from figcls.runtime.boxes import overlap_x

MARGIN = 0.12
"""The share of a page's height, at its top and bottom, in which running heads are looked for."""
LONG_LINE = 30  # characters
UNPRINTABLE = re.compile("[\x00-\x01\x03-\x1f\x7f-\x9f\u02c6-\u02dd\u200b\ufeff\ufffd\ufffe\uffff\ue000-\uf8ff]")
GLYPH = re.compile("[\x01\x03-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ue000-\uf8ff]")
"""What a font gives for a glyph that it does not name. Inside a word, that is a ligature."""
TELLTALES = {
    "fi": r"(?:de|signi|speci|con|identi|modi|classi|quanti)_|\b_(?:rst|gure|nd|eld|nal|ve)",
    "fl": r"(?:in|re)_(?:u|ect|amm|ex)|\b_(?:ow|uo|uid)",
    "ff": r"(?:di|bu|su)_er|\b[ea]_ect",
    "ffi": r"(?:e|su)_c[ia]|di_cult|a_nit",
    "ft": r"\b(?:a_er|le_\b|o_en|so_ware|shi_)",
    "Th": r"\b_(?:e|is|ese|erefore|us)\b",
}
"""Words by which each ligature gives itself away, with _ in its place."""
LIGATURE = re.compile("[\ufb00-\ufb06]")


class Prose:
    """Making one also marks the pages' furniture."""

    def __init__(self, pages: Sequence[Page]) -> None:
        _mark_furniture(pages)
        long = [line for page in pages for line in page.upright if len(line.text) > LONG_LINE]
        early = long[: 1 + 2 * len(long) // 3]  # the references may outweigh the body
        styles = Counter((line.style.font, line.style.size) for line in early)
        self.font, self.size = max(styles, key=styles.__getitem__, default=("", 10.0))
        text = " ".join(line.text for line in long)
        self.ligatures = _unnamed_ligatures(text)
        self.words = set(re.findall(r"\w+(?:-\w+)?", text.translate(self.ligatures).lower()))
        self.margins: dict[int, set[int]] = defaultdict(set)
        """For even and odd pages, where the columns begin."""
        starts = Counter((p.index % 2, round(line.box[0])) for p in pages for line in p.upright if self.is_full(line))
        for (side, x), count in starts.items():
            self.margins[side] |= {x - 1, x, x + 1} if count > 3 else set()
        self.width = median([line.box[2] - line.box[0] for line in long if self.is_full(line)] or [200])

    def is_body(self, line: Line) -> bool:
        return line.style.font == self.font and abs(line.style.size - self.size) < 0.25

    def is_full(self, line: Line) -> bool:
        return self.is_body(line) and len(line.text) > LONG_LINE

    def text(self, lines: Iterable[str]) -> str:
        """Lines as one clean string."""
        text = (
            UNPRINTABLE.sub("", " ".join(lines).translate(self.ligatures))
            .encode("utf-16", "surrogatepass")
            .decode("utf-16", "ignore")
        )
        text = LIGATURE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
        text = re.sub(r"(\w*)[\x02\xad] (\w*)", self._mend, text).replace("\x02", "-").replace("\xad", "")
        return " ".join(unicodedata.normalize("NFC", text).split())

    def _mend(self, match: re.Match[str]) -> str:
        """A hyphen at the end of a line stays if the document, or the look of the two parts, says that it belongs."""
        first, second = match[1], match[2]
        if f"{first}{second}".lower() in self.words:
            return first + second
        compound = f"{first}-{second}".lower() in self.words or not (first[-1:].islower() and second[:1].islower())
        compound |= (
            min(len(first), len(second)) > 3
            and first.lower() in self.words
            and second in self.words
            and second.endswith(("ed", "ing", "like", "specific", "dependent", "free"))
        )
        return f"{first}{'-' * compound}{second}"


def _unnamed_ligatures(text: str) -> dict[int, str]:
    found = {}
    for glyph in set(GLYPH.findall(text)):
        words = " ".join(word for word in text.split(" ") if glyph in word).replace(glyph, "_").lower()
        count, letters = max((len(re.findall(pattern, words)), letters) for letters, pattern in TELLTALES.items())
        if count > words.count("_") / 10:
            found[ord(glyph)] = letters
    return found


def follows(line: Line, above: Line, spacing: float = 1.75) -> bool:
    """Whether `line` is the next of the same paragraph."""
    step = (line.box[3] - above.box[3]) / above.style.size
    return 0.6 < step < spacing and abs(line.style.size - above.style.size) < 0.7 and overlap_x(line.box, above.box) > 0


def paragraphs(lines: Sequence[Line]) -> list[list[Line]]:
    found: list[list[Line]] = []
    for line in lines:
        if found and follows(line, found[-1][-1]):
            found[-1].append(line)
        else:
            found.append([line])
    return found


def _mark_furniture(pages: Sequence[Page]) -> None:
    """It stands in a margin, and recurs at that height with other numbers. So do a manuscript's line numbers."""
    alike = defaultdict(list)
    for page in pages:
        width, height = page.size
        for line in (line for block in paragraphs(page.lines) if not LABEL.match(block[0].text) for line in block):
            left, top, right, bottom = line.box
            sideways = line.style.turns != page.turns and (right < 0.1 * width or left > 0.88 * width)
            if sideways or bottom < MARGIN * height or top > (1 - MARGIN) * height:
                alike[re.sub(r"[\d\s]+", "", line.text), round(top / 4) * (not sideways), line.style.size].append(
                    (page.index, line)
                )
        _drop_line_numbers(page)
    for (text, _, _), found in alike.items():
        count = len({index for index, _ in found})
        if count >= max(2 if len(text) > 3 or not text else 3, min(len(pages) // 3, 8)):
            for _, line in found:
                line.furniture = True


def _drop_line_numbers(page: Page) -> None:
    numbered = [(int(m[1]), m, line) for line in page.lines if (m := re.match(r"([0-9]{1,4})(?: |$)", line.text))]
    edge = min((line.box[0] for line in page.upright), default=0)
    numbered = sorted((entry for entry in numbered if entry[2].box[0] < edge + 12), key=lambda entry: entry[2].box[1])
    counted = sum(b[0] == a[0] + 1 for a, b in pairwise(numbered))
    if (
        counted >= 4
        and counted > 0.4 * sum(len(line.text) > LONG_LINE for line in page.lines)
        and edge < 0.12 * page.size[0]
    ):
        for _, match, line in numbered:
            line.text, line.opening = line.text[match.end() :], line.style
            line.furniture |= not line.text
