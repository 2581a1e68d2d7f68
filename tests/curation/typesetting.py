"""Made-up articles as PDFs, in layouts that journals use. Places are in points from the top left."""

import io
import random
import textwrap

import matplotlib
import numpy as np
import pypdfium2 as pdfium
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

WIDTH, HEIGHT = 600, 800
LEFT, RIGHT, BOTH = (50, 290), (310, 550), (50, 550)
WORDS = "the cells were grown under light and their growth was measured daily with care while others rested".split()  # noqa: SIM905
LEGEND = (
    "Growth of the cultures over ten days, measured in three separate flasks, with the mean of each drawn as a line."
)


class Page:
    def __init__(self, width=WIDTH, height=HEIGHT):
        self.figure, self.width, self.height = Figure((width / 72, height / 72)), width, height

    def write(self, x, y, text, size=10, **style):
        self.figure.text(x / self.width, 1 - y / self.height, text, size=size, **{"family": "serif"} | style)

    def lines(self, column, top, text, size=10, leading=1.2, **style):
        """Give the place below the last line."""
        lines = text if isinstance(text, list) else textwrap.wrap(text, int((column[1] - column[0]) / (0.56 * size)))
        for index, line in enumerate(lines):
            self.write(column[0], top + size + index * leading * size, line, size, **style)
        return top + len(lines) * leading * size

    def body(self, column, top, bottom):
        words = " ".join(random.Random(top + column[0]).choices(WORDS, k=1500))
        self.lines(column, top, textwrap.wrap(words, int((column[1] - column[0]) / 5.4))[: (bottom - top) // 12])

    def caption(self, column, top, number=1, text=LEGEND, **style):
        return self.lines(column, top, f"Figure {number}. {text}", 8, family="sans-serif", **style)

    def _place(self, box):
        return (
            box[0] / self.width,
            1 - box[3] / self.height,
            (box[2] - box[0]) / self.width,
            (box[3] - box[1]) / self.height,
        )

    def chart(self, box):
        """Its tick labels and titles reach about to the edge of `box`."""
        axes = self.figure.add_axes(self._place((box[0] + 30, box[1], box[2], box[3] - 28)))
        axes.plot([0, 3, 5, 9], [1, 4, 2, 6])
        axes.set(xlabel="Day", ylabel="Cells")
        return box

    def photo(self, box, pixels=(120, 90), seed=0):
        axes = self.figure.add_axes(self._place(box))
        axes.imshow(
            np.random.default_rng(seed).integers(0, 200, (pixels[1], pixels[0], 3), np.uint8),
            interpolation="none",
            aspect="auto",
        )
        axes.set_axis_off()
        return box

    def frame(self, box, **style):
        x, y, width, height = self._place(box)
        self.figure.add_artist(Rectangle((x, y), width, height, **{"fc": "none", "ec": "black", "zorder": -1} | style))

    def table(self, column, top):
        self.lines(column, top, "Table 1. Counts in each flask.", 8, family="sans-serif")
        for y in (top + 32, top + 90):
            self.frame((column[0], top + 16, column[1], y))
        for row in range(5):
            for x in range(column[0], column[1] - 30, 60):
                self.write(x, top + 27 + 14 * row, f"{row + x}.5", 8)


def text_page():
    page = Page()
    page.body(LEFT, 70, 740), page.body(RIGHT, 70, 740)
    return page


def title_page(doi="10.5555/moss.1"):
    page = Page()
    page.write(50, 100, "Growth of moss cells under light", 18)
    page.write(50, 130, "Ann One1, Ben van Two2,* and Cy Three1", 11)
    page.lines(
        BOTH,
        150,
        f"Published 3 May 2021. https://doi.org/{doi} "
        "This article is distributed under the Creative Commons Attribution-NonCommercial License.",
        7,
    )
    page.lines(
        LEFT,
        200,
        [
            "The cells grew well in all of our flasks. As",
            "Figure 1 shows, the growth was steady and",
            "even over the days. Nothing else was seen.",
        ],
    )
    page.body(LEFT, 236, 400), page.body(RIGHT, 200, 400)
    return page


def pdf(*pages, heads=True, rotation=None):
    """With running heads, a logo and page numbers. `rotation` gives some pages' own, by index."""
    saved = io.BytesIO()
    with matplotlib.rc_context({"pdf.fonttype": 42}), PdfPages(saved) as file:
        for number, page in enumerate(pages if heads else (), start=1):
            page.write(300, 40, f"Journal of Mosses 12, page {number}", 8)
            page.frame((50, 22, 110, 48), fc="navy")
        for page in pages:
            file.savefig(page.figure)
    if not rotation:
        return saved.getvalue()
    document, turned = pdfium.PdfDocument(saved.getvalue()), io.BytesIO()
    for index, degrees in rotation.items():
        document[index].set_rotation(degrees)
    document.save(turned)
    return turned.getvalue()
