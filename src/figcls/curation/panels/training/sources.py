"""The real pictures that the splitter learns from: the training splits of `panels/` and `compounds/`."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage

from figcls.curation.panels.boxes import Box, ink_box, moved
from figcls.curation.panels.edges import PAPER
from figcls.data.drawn import drawn_examples
from figcls.data.images.reader import open_image
from figcls.data.tables import read_table

GRIDS = Path(__file__).with_name("grids.csv")
"""The pictures of `panels/` that still hold several panels, model-labelled. Those that are no grid are left out."""
PHOTOGRAPHS = ("DR", "DV", "DM", "GNCP")


@dataclass
class Example:
    """A picture with the boxes of its panels."""

    image: Image.Image
    boxes: list[Box]
    article: str = ""
    letters: list[str] = field(default_factory=list)
    """Of a real figure's panels."""


@dataclass
class Sources:
    figures: list[Example]
    pictures: dict[str, list[Example]]
    """By kind: `photo`, `chart`, `model` (in 3D), `gel`, `molecule`, `diagram`, `grid`,
    `rare` for drawn tables, flowcharts and the like, and `cut` for the panels of `figures`."""

    @property
    def articles(self) -> list[str]:
        return sorted({own.article for examples in self.pictures.values() for own in examples} - {""})


def read_figures(data: Path, split: str = "train") -> list[Example]:
    by_image = defaultdict(list)
    for row in read_table(data / "compounds/boxes.csv"):
        if row["split"] == split:
            by_image[row["image"]].append(row)
    return [
        Example(
            Image.open(data / "compounds" / name).convert("RGB"),
            [(int(row["x0"]), int(row["y0"]), int(row["x1"]), int(row["y1"])) for row in rows],
            rows[0]["doi"],
            [row["panel"] for row in rows],
        )
        for name, rows in by_image.items()
    ]


def read_sources(data: Path, held_out: Collection[str] = ()) -> Sources:
    """Everything but the articles that are `held_out`."""
    figures = [figure for figure in read_figures(data) if figure.article not in held_out]
    grids = {row["image"]: row for row in read_table(GRIDS)}
    pictures = defaultdict(list)
    for row in read_table(data / "panels/manifest.csv"):
        if row["split"] != "train" or row["group"] in held_out:
            continue
        image, kind = Image.open(data / "panels" / row["image"]).convert("RGB"), _kind(row["label"])
        if row["image"] not in grids:
            image = _photograph(image) if kind == "photo" else _without_letter(image)
            pictures[kind].append(Example(image, [(0, 0, *image.size)], row["group"]))
        elif (grid := grids[row["image"]])["rows"]:
            image = _without_letter(image)
            pictures["grid"].append(
                Example(image, _cells(image, int(grid["rows"]), int(grid["columns"])), row["group"])
            )
    for drawn in drawn_examples(30):
        if drawn.label != "DMFL":
            image = open_image(str(drawn.image))
            pictures["rare"].append(Example(image, [(0, 0, *image.size)]))
    for figure in figures:
        for box in figure.boxes:
            image = _without_letter(figure.image.crop(box))
            image.thumbnail((500, 500))
            pictures["cut"].append(Example(image, [(0, 0, *image.size)], figure.article))
    return Sources(figures, dict(pictures))


def _kind(label: str) -> str:
    kinds = {"GFIG": "chart", "D3DR": "model", "GGEL": "gel", "GCHE": "molecule"}
    return "photo" if label.startswith(PHOTOGRAPHS) else kinds.get(label, "diagram")


def _ink(image: Image.Image) -> np.ndarray:
    return np.asarray(image.convert("L")) < PAPER


def _photograph(image: Image.Image) -> Image.Image:
    """Less the writing around it."""
    ink = _ink(image)
    dense = np.outer(ink.mean(1) > 0.6 * ink.mean(1).max(), ink.mean(0) > 0.6 * ink.mean(0).max())
    return image.crop(ink_box(dense)) if dense.mean() > 0.4 else image


def _without_letter(image: Image.Image) -> Image.Image:
    """Cut close to its ink, less the small shapes in its top left corner, so that it can be given another letter."""
    pixels, side = np.array(image), max(image.size)
    shapes, _ = ndimage.label(ndimage.binary_dilation(_ink(image), iterations=2))
    for number, (rows, columns) in enumerate(ndimage.find_objects(shapes), 1):
        if max(rows.start, columns.start) < 0.08 * side and max(rows.stop, columns.stop) < 0.2 * side:
            pixels[shapes == number] = 255
    image = Image.fromarray(pixels)
    return image.crop(ink_box(_ink(image)))


def _cells(image: Image.Image, rows: int, columns: int) -> list[Box]:
    """Cut near the even places, where there is least ink."""

    def cuts(profile: np.ndarray, count: int) -> list[tuple[int, int]]:
        smooth, size = profile + ndimage.gaussian_filter1d(profile, 3), len(profile)
        costs = (smooth + 2 * (count * np.arange(size) / size - part) ** 2 for part in range(1, count))
        return list(pairwise([0, *(int(cost.argmin()) for cost in costs), size]))

    ink, boxes = _ink(image), []
    for top, bottom in cuts(ink.mean(1), rows):
        for left, right in cuts(ink[top:bottom].mean(0), columns):
            boxes.append(moved(ink_box(ink[top:bottom, left:right]), left, top))
    return boxes
