"""Line drawings on white: charts, tables and flowcharts."""

from functools import cache
from itertools import pairwise

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont

INKS = ["#1f77b4", "#d62728", "#2ca02c", "#ff7f0e", "#6a51a3", "#222222", "#888888"]
TINTS = ["#ffffff", "#ffffff", "#e8e8e8", "#dbe9f6", "#fde9d0", "#e0f1dc"]
STEPS = ["Screened", "Eligible", "Excluded", "Enrolled", "Treated", "Placebo", "Analysed", "Lost", "Biopsy", "Imaging"]
MEASURES = ["Age", "BMI", "Dose", "Stage", "Size", "Score", "CRP", "Ratio", "Days", "Mean", "Total", "Cases"]


def write(image: Image.Image, centre: tuple[float, float], text: str, size: int = 10, colour: str = "black") -> None:
    """Put one line of text around a point."""
    stamp = _stamp(text, size)
    image.paste(colour, (int(centre[0] - stamp.width / 2), int(centre[1] - stamp.height / 2)), stamp)


@cache
def _stamp(text: str, size: int) -> Image.Image:
    font = ImageFont.load_default(size)
    stamp = Image.new("L", (int(font.getlength(text)) + 2, size + 4))
    ImageDraw.Draw(stamp).text((1, 0), text, 255, font)
    return stamp


def chart(rng: Generator, width: int, height: int) -> Image.Image:
    """Bars with error bars, lines or a scatter plot."""
    image = Image.new("RGB", (width, height), "white")
    pen = ImageDraw.Draw(image)
    left, top, right, bottom = 32, 12, width - 10, height - 26
    step, grid = int(rng.choice([1, 5, 20, 25])), rng.random() < 0.4
    for tick, y in enumerate(np.linspace(bottom, top, 5)):
        pen.line([left - 3, y, right if grid else left, y], "#bbbbbb" if grid else "black")
        write(image, (left - 15, y), str(tick * step))
    places, gap = np.linspace(left, right, rng.integers(4, 9), endpoint=False, retstep=True)
    places += gap / 2
    kind, inks = rng.choice(["bars", "lines", "points"]), rng.choice(INKS, rng.integers(1, 4), replace=False).tolist()
    for series, ink in enumerate(inks):
        values = (rng.uniform(0.2, 0.7) + rng.normal(0, 0.13, len(places)).cumsum()).clip(0.08, 0.9)
        points = np.stack([places, bottom - values * (bottom - top)], axis=1)
        if kind == "bars":
            bar = gap * 0.7 / len(inks)
            for x, y in points + np.array([bar * series - gap * 0.35, 0]):
                pen.rectangle([x, y, x + bar, bottom], ink, "black")
                pen.line([x + bar / 2, y, x + bar / 2, y - rng.uniform(3, 11)], "black")
            continue
        if kind == "lines":
            pen.line(points.ravel().tolist(), ink, 2)
        else:
            cloud = points.repeat(7, axis=0) + rng.normal(0, 10, (7 * len(points), 2))
            points = cloud.clip([left + 3, top], [right, bottom - 3])
        for x, y in points:
            pen.ellipse([x - 2, y - 2, x + 2, y + 2], ink)
    pen.line([left, top, left, bottom, right, bottom], "black")
    for number, x in enumerate(places, start=1):
        write(image, (x, bottom + 8), str(number))
    write(image, ((left + right) / 2, height - 7), rng.choice(MEASURES))
    return image


def table(rng: Generator, width: int, height: int) -> Image.Image:
    """Rows of numbers under a header, ruled in one of the usual ways."""
    image = Image.new("RGB", (width, height), "white")
    pen = ImageDraw.Draw(image)
    xs = np.linspace(4, width - 4, rng.integers(3, width // 45 + 1) + 1)
    ys = np.linspace(6, height - 6, height // rng.integers(16, 30) + 1)
    tint, ruling = rng.choice(TINTS), rng.choice(["three rules", "rows", "grid"])
    for row, (upper, lower) in enumerate(pairwise(ys)):
        if row % 2 == 0:
            pen.rectangle([xs[0], upper, xs[-1], lower], tint)
        for column, (start, end) in enumerate(pairwise(xs)):
            cell = rng.choice(MEASURES) if row * column == 0 else f"{rng.integers(1, 200) * 0.7:.1f}"
            write(image, ((start + end) / 2, (upper + lower) / 2), cell)
    for y in ys[[0, 1, -1]] if ruling == "three rules" else ys:
        pen.line([xs[0], y, xs[-1], y], "black")
    for x in xs if ruling == "grid" else []:
        pen.line([x, ys[0], x, ys[-1]], "black")
    return image


def flowchart(rng: Generator, width: int, height: int) -> Image.Image:
    """Rows of boxes, each reached by an arrow from the row above."""
    image = Image.new("RGB", (width, height), "white")
    pen = ImageDraw.Draw(image)
    levels = int(rng.integers(3, max(4, height // 45)))
    pitch, radius, tint = height / levels, int(rng.choice([0, 0, 7])), rng.choice(TINTS)
    half_height, above = pitch * rng.uniform(0.22, 0.3), np.array([])
    for level in range(levels):
        count = int(rng.integers(1, min(3, width // 70) + 1)) if level else 1
        xs, y = (np.arange(count) + 0.5) * width / count, (level + 0.5) * pitch
        half_width = min(width / count / 2 - 5, rng.uniform(30, 55))
        for x in xs:
            top = y - half_height
            if level:
                start, bend = above[np.abs(above - x).argmin()], y - pitch / 2 - 2
                pen.line([start, y - pitch + half_height, start, bend, x, bend, x, top], "black")
                pen.polygon([x, top, x - 3, top - 5, x + 3, top - 5], "black")
            pen.rounded_rectangle(
                [int(x - half_width), int(top), int(x + half_width), int(y + half_height)], radius, tint, "black"
            )
            write(image, (x, y), rng.choice(STEPS))
        above = xs
    return image
