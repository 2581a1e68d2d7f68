"""Put a document's captions and pictures together, also where they stand on different pages."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import islice

import numpy as np

from figcls.documents.labels import LABEL
from figcls.documents.pdf.captions import BULLET, Caption, carry_over, find_captions, take_legend
from figcls.documents.pdf.ink import Ink, read_ink
from figcls.documents.pdf.prose import Prose
from figcls.documents.pdf.regions import find_regions, lone_region
from figcls.documents.pdf.text import Page
from figcls.runtime.boxes import Box

Part = tuple[Page, Box]
SURE = 3
"""The strength from which a caption counts even without a picture."""
MOST_TEXT = 1500
"""Characters of prose on a page that holds a manuscript's figure."""


@dataclass(eq=False)
class Found:
    """One figure. Both its caption and its picture may be in several parts."""

    captions: list[Caption]
    parts: list[Part] = field(default_factory=list)


class Layout:
    """A document's pages with their captions. `render` gives a page in grey, at one pixel a point."""

    def __init__(self, pages: Sequence[Page], prose: Prose, render: Callable[[Page], np.ndarray]) -> None:
        self.pages, self.prose, self.render = pages, prose, render
        views = [page.seen(turns) for page in pages for turns in _directions(page)]
        keys = {caption.key for view in views for caption in find_captions(view, prose)}
        lacking = {f"{kind}{number}" for kind in "fs" for number in range(1, len(keys) + 3)} - keys
        self.captions = _without_echoes({view: find_captions(view, prose, lacking) for view in views}, prose)
        self.ink, self._template = cache(self._ink), cache(self._plainest_page)

    def _ink(self, page: Page) -> Ink:
        index, template = self._template(page.index % 2, page.turns)
        return read_ink(
            self.render(page), None if index == page.index else template, page, self.captions[page], self.prose
        )

    def _plainest_page(self, parity: int, turns: int) -> tuple[int, np.ndarray | None]:
        """The left or right page with the most text, which has the journal's margins and hardly a figure."""
        plain = [page for page in self.pages[2 - parity :: 2] if not self.captions[page] and self.prose_on(page)]
        page = max(plain, key=self.prose_on, default=None)
        return (page.index, self.render(page.seen(turns))) if page else (-1, None)

    def prose_on(self, page: Page) -> int:
        return sum(len(line.text) for line in page.upright if self.prose.is_full(line))

    def lone_picture(self, index: int, figures: Sequence[Found]) -> Part | None:
        """One on that page that none of the `figures` has."""
        if not 0 <= index < len(self.pages):
            return None
        page, parts = self.pages[index], [part for figure in figures for part in figure.parts if part[0].index == index]
        if any(view is not page for view, _ in parts):
            return None
        box = lone_region(self.ink(page), self.captions[page], [box for _, box in parts])
        return (page, box) if box else None


def find_figures(pages: Sequence[Page], prose: Prose, render: Callable[[Page], np.ndarray]) -> list[Found]:
    """In the order of their pages. A figure whose picture was not found has no parts."""
    layout, by_key = Layout(pages, prose, render), defaultdict(list)
    regions: dict[Caption, Box] = {}
    for view, captions in layout.captions.items():
        for caption in (own := [caption for caption in captions if caption.label]):
            by_key[caption.key].append(caption)
        regions |= find_regions(layout.ink(view), captions) if own else {}
    regions = {caption: take_legend(caption, box, prose) for caption, box in regions.items()}
    figures = [figure for captions in by_key.values() for figure in _group(captions, regions)]
    for caption in (caption for figure in figures for caption in figure.captions):
        for following in pages[caption.page.index + 1 : caption.page.index + 2] if not caption.is_continued else ():
            carry_over(caption, following, layout.captions[following], prose)

    # An article often lists the captions of its supplement, whose pictures are in other files.
    lacking = [figure for figure in figures if not figure.parts]
    main = [figure for figure in lacking if figure.captions[0].key[1].isdigit()]
    if not _pair_in_order(lacking, layout, figures) and not _pair_in_order(main, layout, figures):
        _pair_with_neighbours([figure for figure in main if figure.captions[0].strength >= SURE], layout, figures)
    kept = [figure for figure in figures if figure.parts or (figure in main and figure.captions[0].strength >= SURE)]
    return sorted(kept, key=lambda f: ((first := f.captions[0]).page.index, first.key[0], len(first.key), first.key))


def _directions(page: Page) -> list[int]:
    """The page's own, and those of captions that are printed sideways."""
    labelled = (line for line in page.lines if len(line.text) > 12 and LABEL.match(BULLET.sub("", line.text)))
    return list(dict.fromkeys([page.turns, *(line.style.turns for line in labelled)]))


def _without_echoes(captions: dict[Page, list[Caption]], prose: Prose) -> dict[Page, list[Caption]]:
    """A line in the body's font is no caption if its figure has one in a font of its own."""

    def is_plain(caption: Caption) -> bool:
        return prose.is_body(first := caption.lines[0]) and first.opening == first.style and not caption.is_stub

    styled = {c.key for own in captions.values() for c in own if c.label and not is_plain(c) and not c.is_stub}
    return {page: [c for c in own if not (c.key in styled and is_plain(c))] for page, own in captions.items()}


def _group(captions: Sequence[Caption], regions: dict[Caption, Box]) -> list[Found]:
    """Of all that open with one label: the figure or, in a volume whose articles each count anew, the figures."""
    whole = [caption for caption in captions if not caption.is_stub]
    best = max(whole or captions, key=lambda c: (c.strength + 2 * (c in regions), -c.page.index))

    def pages_between(a: Caption, b: Caption) -> int:
        return abs(a.page.index - b.page.index)

    firsts = [best]
    for other in whole if best in regions else ():
        as_good = other in regions and other.strength >= best.strength and not other.is_continued
        if as_good and all(pages_between(other, f) > 2 and other.lines[0].text != f.lines[0].text for f in firsts):
            firsts.append(other)

    def belongs(caption: Caption, first: Caption) -> bool:
        if min(firsts, key=lambda other: pages_between(other, caption)) is not first:
            return False
        announced = first.is_continued and pages_between(caption, first) == 1 and caption.strength >= first.strength
        return caption is first or caption.is_continued or announced or (caption.is_stub and first not in regions)

    groups = ([caption for caption in captions if belongs(caption, first)] for first in firsts)
    return [Found(own, [(caption.page, regions[caption]) for caption in own if caption in regions]) for own in groups]


def _pair_in_order(lacking: Sequence[Found], layout: Layout, figures: Sequence[Found]) -> bool:
    """A manuscript lists its legends, and then has a page for each figure. Their numbers must agree."""
    indices = [figure.captions[0].page.index for figure in lacking]
    if not indices or max(indices) - min(indices) > len(indices) or 2 * len(lacking) < len(figures):
        return False
    bare = [page.index for page in layout.pages[max(indices) + 1 :] if layout.prose_on(page) < MOST_TEXT]
    parts = [part for index in bare if (part := layout.lone_picture(index, figures))]
    for figure, part in zip(lacking, parts, strict=True) if len(parts) == len(lacking) else ():
        figure.parts.append(part)
    return len(parts) == len(lacking)


def _pair_with_neighbours(lacking: Sequence[Found], layout: Layout, figures: Sequence[Found]) -> None:
    """A figure that fills its page has its caption at the top of the next, or at the foot of the one before."""
    indices = [figure.captions[0].page.index for figure in lacking]
    for figure, index in zip(lacking, indices, strict=True):
        first = figure.captions[0]
        steps = (0, 1, -1) if first.box[1] > first.page.size[1] / 2 else (0, -1, 1)
        parts = (layout.lone_picture(index + step, figures) for step in steps if indices.count(index) == 1)
        figure.parts += islice(filter(None, parts), 1)
