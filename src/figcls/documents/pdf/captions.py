"""Find the captions on a page, and tell them from sentences that merely begin with a figure's name."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import islice

from figcls.documents.labels import LABEL, label_key
from figcls.documents.pdf.prose import Prose, follows, paragraphs
from figcls.documents.pdf.text import Line, Page
from figcls.runtime.boxes import Box, overlap_x, overlap_y, share_inside, union

TABLE = re.compile(r"(?:T ?a ?b ?l ?e|T ?A ?B ?L ?E|Tab\.|Box|Algorithm) ?[A-Z]?[\dIVX]+\b(?! ?[a-z,)])")
BULLET = re.compile(r"^(?:[^\w(]{1,3}|\w )(?=[FS])")
"""An arrow or other sign before a label. A symbol font may give it as any letter."""
WEAK = 1
"""The strength of a line that counts as a caption only if its figure has no other, and a picture is beside it."""
SEPARATOR = r"[\s.:|–—\-│┃❙]*"
CONTINUED = re.compile(
    r"[(\[]?\b(?:(?:figure |fig\. |legend |caption )?(?:\d+ )?(?:is )?continue[ds] (?:on|from) (?:the )?\w+ page|"
    r"(?:see )?(?:figure )?(?:legend|caption|figure) on (?:the )?(?:next|previous|following) page|"
    r"see (?:next|previous) page for (?:the )?(?:caption|legend))\.?[)\]]?\.?|"
    r"^\W*cont(?:inued|['’]?d)?(?:[.)\]:]+|$)|[(\[]continued\.?[)\]]\.?|(?-i:\bContinued)$",
    re.IGNORECASE,
)
HEADING = re.compile(rf"{LABEL.pattern}\W*(?:cont(?:inued|['’]?d)?\W*)?", re.IGNORECASE)
"""A label on a line of its own."""
SENTENCE = re.compile(r"\s*[,;)]|[A-Za-z]\b[^.:]|\s+(?:[a-z]{2,}\b|[a-z][,)])|\s*\([a-z]\) [a-z]{2}|[–-]\d")
"""How the words after a label go on in the body: `Figure 2 shows`, `Fig. 3), and`."""
LEGEND = re.compile(r"\(?[A-Ha-h][).:,] |\*|(?:Notes?|Abbreviations?|Legend|Key|Source)\b")
ENDED = re.compile(r"\.\)?$")
AFTERWORD = re.compile(
    r"(?:DOI: ?|doi: ?|https?://(?:dx\.)?doi\.org/)(?:https?://\S+|10\.\S+)$|Full-size\b.{0,12}DOI|"
    r"The (?:following|online version of this article includes the following) .{0,60}(?:figure|source|video)"
)


@dataclass(eq=False)
class Caption:
    page: Page
    label: str
    lines: list[Line]
    strength: int
    """How many signs there are that this is no sentence of the body."""
    more: list[Line] = field(default_factory=list)
    """Its lines on the next page, or under the figure."""

    @property
    def key(self) -> str:
        return label_key(self.label)

    @property
    def box(self) -> Box:
        return union(line.box for line in self.lines)

    def text(self, prose: Prose) -> str:
        """Without its label, and without the publisher's notes on where it goes on."""
        texts = [line.text for line in self.lines + self.more]
        texts[0] = CONTINUED.sub("", texts[0].partition(self.label)[2])
        end = next((index for index, text in enumerate(texts) if index and AFTERWORD.match(text)), None)
        return re.sub(f"^{SEPARATOR}", "", " ".join(CONTINUED.sub("", prose.text(texts[:end])).split()))

    @property
    def is_stub(self) -> bool:
        """Whether it is a label alone, or no more than a note that the caption is elsewhere."""
        length = sum(len(line.text) for line in self.lines) - len(self.label)
        return length < (50 if self.is_continued else 4)

    @property
    def is_continued(self) -> bool:
        """Whether it says that it is a part of a figure or caption."""
        texts = [self.lines[0].text.partition(self.label)[2], self.lines[-1].text]
        return any(CONTINUED.search(text) for text in texts)


def find_captions(page: Page, prose: Prose, lacking: Collection[str] = ()) -> list[Caption]:
    """Those of figures, and with a blank label those of tables. Weak ones count for the keys that are `lacking`."""
    lines, found = page.upright, []
    for line in lines:
        text = BULLET.sub("", line.text) if not line.text[0].isalnum() or line.opening != line.style else line.text
        match = LABEL.match(text) if text[:1].isupper() or line.opening.bold else None
        if match := match or TABLE.match(text):
            strength, label = _strength(line, text[match.end() :], lines, prose), match[0] * (match.re is LABEL)
            if strength > WEAK or (strength and label_key(label) in lacking):
                found.append(Caption(page, label, [line], strength))
    openings = [caption.lines[0] for caption in found]
    columns = [_column(line, lines, openings, prose) for line in openings]
    free = [line for line in lines if not any(line in column for column in columns)]
    for caption, column in zip(found, columns, strict=True):
        caption.lines = column + _second_column(column, free, prose)
    return found


def _strength(line: Line, rest: str, lines: Sequence[Line], prose: Prose) -> int:
    """`rest` is what follows the label. Zero is for a line that is no caption."""
    flush = (other for other in lines if abs(other.box[0] - line.box[0]) < 4 * line.style.size and len(other.text) > 25)
    above = next((other for other in flush if follows(line, other, 1.5)), None)
    apart = not above or bool(CONTINUED.search(above.text))
    marked = line.opening.bold or line.opening.font != line.style.font or line.text[:3] in ("FIG", "F I", "SCH")
    parted = bool(re.match(r"\s*(?:[:|–—│]|\.(?!\d)|- |$)", rest))
    signs = marked + parted + apart + (not prose.is_body(line)) + bool(re.match(r"\s+[A-Z]", rest))
    is_sentence = SENTENCE.match(rest) and not CONTINUED.search(rest)
    if is_sentence:
        signs -= 1 if marked and not prose.is_body(line) else 2
    if above and not apart and above.style.font == line.style.font:
        signs *= marked and parted and bool(ENDED.search(above.text))
    return signs if signs > WEAK else WEAK * (not is_sentence and not prose.is_body(line))


def _second_column(own: Sequence[Line], free: Sequence[Line], prose: Prose) -> list[Line]:
    """A wide caption may be set in two columns of about the same width and length."""
    box, size = union(line.box for line in own), own[-1].style.size
    for line in free if len(own) > 1 else ():
        level = abs(line.box[3] - own[0].box[3]) < 0.6 * size and 0 < line.box[0] - box[2] < 4 * size
        if level and line.style.size == size and not prose.is_body(line):
            beside = _column(line, free, (), prose)
            width = max(other.box[2] for other in beside) - line.box[0]
            if abs(len(beside) - len(own)) <= 2 and 0.8 < width / (box[2] - box[0]) < 1.2:
                return beside
    return []


def _column(first: Line, lines: Sequence[Line], openings: Sequence[Line], prose: Prose) -> list[Line]:
    """`first`, and the lines below it as far as they go on in its manner. `openings` begin other captions."""
    free = [line for line in lines if line.box[3] > first.box[1] and line not in openings]
    own = [first]
    if HEADING.fullmatch(first.text):  # its text may stand at some distance
        level = (line for line in free if overlap_y(line.box, first.box) > first.style.size / 2 and len(line.text) > 12)
        own += islice((line for line in level if -3 <= line.box[0] - first.box[2] < 60), 1)
    box, last, steps = union(line.box for line in own), own[-1], list[float]()
    while line := _next_line(last, box, free):
        step = line.box[3] - last.box[3]
        if any(last.box[3] < other.box[3] < line.box[3] + 1 and overlap_x(other.box, box) > 0 for other in openings):
            break
        heading = last is first and bool(HEADING.fullmatch(first.text))
        under = heading and step < 3 * last.style.size and len(line.text.split()) > 3 and abs(line.box[0] - box[0]) < 20
        under &= not (prose.is_body(line) and CONTINUED.search(first.text))
        if not under and not _goes_on(last, line, box, step, min(steps, default=0), prose):
            break
        own.append(last := line)
        box, steps = union([box, line.box]), steps + [step] * (not heading)
    chosen = {*own, *(line for line in free if share_inside(line.box, box) > 0.6)}  # with subscripts and symbols
    return [first, *(line for line in lines if line in chosen and line is not first)]


def _next_line(last: Line, box: Box, lines: Sequence[Line]) -> Line | None:
    size = last.style.size
    below = [line for line in lines if line.box[3] - last.box[3] > 0.6 * size and overlap_x(line.box, box) > 0]
    below = [line for line in below if line.style.size > 0.72 * size]
    top = min((line.box[3] for line in below), default=0)
    return max((line for line in below if line.box[3] < top + size / 2), key=lambda line: len(line.text), default=None)


def _goes_on(last: Line, line: Line, box: Box, step: float, leading: float, prose: Prose) -> bool:
    """`step` is the distance between the two lines, and `leading` that between the earlier ones, or zero."""
    size, ended = last.style.size, bool(ENDED.search(last.text)) or len(last.text) < 16
    flows_round = leading and line.box[0] < box[0] - 3 * size and line.box[2] > box[2] + 3 * size
    if flows_round or abs(line.style.size - size) > (
        0.7 if (leading and not last.style.bold) or prose.is_body(line) else 1.6
    ):
        return False
    if step < (1.22 * leading or 1.55 * size):
        short = last.box[2] < line.box[2] - 4 * size and not LEGEND.match(line.text)
        is_body = prose.is_body(line) and (short if prose.is_body(last) else bool(leading))
        return not (ended and is_body and not last.style.bold)
    if not ended:  # a manuscript is spaced widely
        full = last.box[2] > box[2] - 6 * size and len(last.text) > 40
        return step < (1.6 * leading or 2.6 * size) and full and last.style.font == line.style.font
    # A further paragraph is in the caption's own size, or opens as a legend does.
    near = step < 2.4 * size and abs(line.box[0] - box[0]) < 2 * size
    return near and (
        (abs(line.style.size - prose.size) > 0.25 and len(line.text) > 25) or bool(LEGEND.match(line.text))
    )


def take_legend(caption: Caption, region: Box, prose: Prose) -> Box:
    """Where the title stands over a figure, its legend stands under it. Add that, and give the figure without it."""
    lines, size = caption.page.upright, caption.lines[-1].style.size
    for block in paragraphs(lines) if caption.box[3] < region[1] + 5 else ():
        box, first = union(line.box for line in block), block[0]
        at_foot = (
            box[3] > region[3] - 6 and region[1] + 30 < box[1] < region[3] + 25 and abs(box[0] - caption.box[0]) < 12
        )
        wordy = len(re.findall(r"[a-z]{2,}", first.text)) > 4 and not (
            LABEL.match(first.text) or TABLE.match(first.text)
        )
        if at_foot and wordy and first.style.size < min(prose.size - 0.25, size + 0.25):
            caption.more = _column(first, lines, [line for line in lines if LABEL.match(line.text)], prose)
            return *region[:3], min(region[3], box[1] - 3)
    return region


def carry_over(caption: Caption, following: Page, others: Sequence[Caption], prose: Prose) -> None:
    """Add the lines on the next page, if the caption ends its own page and that one opens in its font."""
    last, lines, openings = caption.lines[-1], following.upright, [other.lines[0] for other in others]
    under = (
        line for line in caption.page.upright if line.box[1] > last.box[3] and overlap_x(line.box, caption.box) > 0
    )
    ends_page = last.box[3] > 0.8 * caption.page.size[1] and not any(len(line.text) > 25 for line in under)
    if not ends_page or any(AFTERWORD.match(line.text) for line in caption.lines):
        return
    first = min(lines, key=lambda line: (round(line.box[3] / 8), line.box[0]), default=None)
    if not first or first in openings or abs(first.style.size - last.style.size) > 0.25:
        return
    full = last.box[2] > caption.box[2] - 8 * last.style.size and (len(caption.lines) > 1 or first.text[:1].islower())
    own_font = abs(last.style.size - prose.size) > 0.25 and first.style.font == last.style.font and len(first.text) > 40
    if full and (own_font or (not ENDED.search(last.text) and prose.is_body(first) == prose.is_body(last))):
        caption.more = _column(first, lines, openings, prose)
