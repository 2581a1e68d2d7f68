"""Gene sequences: alignments of letters, maps of genes and protein domains, and the tracks of a genome browser."""

import numpy as np
from PIL import Image

from figcls.data.drawn.canvas import COLOURS, FONTS, MONOSPACE, Random, box, canvas, pick, picture

SPECIES = ("Human", "Mouse", "Rat", "Chicken", "Xenopus", "Zebrafish", "Fly", "Yeast", "E. coli", "WT", "mut", "Δ12")
DOMAINS = (
    "GFP",
    "SH2",
    "TM",
    "Kinase",
    "loxP",
    "Neo",
    "CMV",
    "pA",
    "Exon 2",
    "UTR",
    "DBD",
    "ZnF",
    "PH",
    "ORF1",
    "",
    "",
)


def sequence(rng: Random) -> Image.Image:
    return pick(rng, [_alignment, _map, _tracks])(rng)


def _alignment(rng: Random) -> Image.Image:
    letters = list(pick(rng, ["ACGT", "ACDEFGHIKLMNPQRSTVWY"]))
    length, rows, blocks = int(rng.integers(20, 70)), int(rng.integers(2, 10)), int(rng.integers(1, 4))
    axes = canvas(0.1 * (length + 11), 0.17 * blocks * (rows + 1), length + 11, blocks * (rows + 1))
    inks, shaded = pick(rng, [COLOURS, COLOURS[:1], COLOURS[5:7], ["grey"]]), pick(rng, [0, 0.15, 0.5, 0.9])
    for top in range(0, blocks * (rows + 1), rows + 1):
        consensus = rng.choice(letters, length)
        for column in np.flatnonzero(rng.random(length) < shaded).tolist():
            box(axes, 10 + column, top, 1, rows, (inks[letters.index(consensus[column]) % len(inks)], 0.55))
        for row in range(rows):
            own = np.where(rng.random(length) < 0.2, rng.choice([*letters, "-", "-"], length), consensus)
            axes.text(0, top + row + 0.8, f"{SPECIES[row]:10}{''.join(own)}", size=11.4, family=MONOSPACE)
    return picture(axes)


def _map(rng: Random) -> Image.Image:
    rows, font = int(rng.integers(1, 7)), pick(rng, FONTS)
    axes = canvas(rng.uniform(4, 6.5), 0.3 + rows * rng.uniform(0.45, 0.8), 100, rows, 0.16)
    inks, arrows = pick(rng, [COLOURS, COLOURS, ["black", "grey", "white"], COLOURS[1:2]]), rng.random() < 0.35
    for row in range(rows):
        x, end, y = rng.uniform(0, 6), rng.uniform(60, 98), row + 0.55
        axes.plot([0, end], [y, y], "black", lw=1, zorder=0)
        axes.text(-2, y, pick(rng, SPECIES), size=9, ha="right", va="center", family=font)
        while x + (width := rng.uniform(2, 22)) < end:
            tip = min(3, width) * arrows
            corners = x + np.array([0, width - tip, width, width - tip, 0]), y + np.array([-0.2, -0.2, 0, 0.2, 0.2])
            axes.fill(*corners, fc=pick(rng, inks), ec="black", lw=0.8)
            name = pick(rng, DOMAINS) * (width > 11)
            axes.text(x + width / 2, y, name, size=8, ha="center", va="center", family=font)
            axes.text(x, y - 0.25, f"{x * 9:.0f}" * (rng.random() < 0.4), size=6, family=font)
            x += width + pick(rng, [0, 1, 4, 10])
    return picture(axes)


def _tracks(rng: Random) -> Image.Image:
    rows, x = int(rng.integers(2, 8)), np.linspace(0, 100, 400)
    axes = canvas(rng.uniform(4, 6.5), 0.8 + rows * rng.uniform(0.3, 0.55), 100, rows + 2, 0.16)
    peaks, inks = rng.uniform(0, 100, rng.integers(2, 12)), pick(rng, [COLOURS, ["navy"], ["black", "darkred"]])
    axes.plot([0, 100], [0.6, 0.6], "black", lw=0.7)
    for tick in range(0, 100, 25):
        axes.text(tick, 0.5, f"|{2576 + tick},000" if tick else f"chr{rng.integers(1, 20)}", size=7)
    for row in range(rows):
        reads = np.exp(-(((x[:, None] - peaks) / rng.uniform(0.6, 3)) ** 2)) @ rng.random(len(peaks)) + 0.05
        reads *= rng.gamma(6, size=len(x))
        axes.fill_between(x, row + 1.8, row + 1.8 - 0.85 * reads / reads.max(), fc=inks[row % len(inks)])
        axes.text(
            -2, row + 1.6, pick(rng, ["Input", "H3K27ac", "ATAC", "RNA-seq", "CTCF", "Pol II"]), size=8, ha="right"
        )
    exons = np.sort(rng.uniform(5, 92, rng.integers(3, 12)))
    axes.plot(exons[[0, -1]], [rows + 1.4] * 2, "navy", lw=0.8)
    for start in exons:
        box(axes, start, rows + 1.25, rng.uniform(0.5, 3), 0.3, "navy")
    return picture(axes)
