"""A small synthetic data set, drawn from a seed, for trying figcls out. Its scores say nothing about real figures."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from PIL import Image, ImageEnhance, ImageFilter, ImageOps

from figcls.data.demo import diagrams, scans, words
from figcls.data.demo.diagrams import write
from figcls.data.drawings import kept_drawing
from figcls.data.figure import Figure
from figcls.data.tables import write_table

SOURCE = "figcls synthetic demo"
PAINTERS = {
    "DMFL": scans.fluorescence,
    "DMLI": scans.tissue,
    "DRCT": scans.tomogram,
    "DRUS": scans.ultrasound,
    "GFIG": diagrams.chart,
    "GFLO": diagrams.flowchart,
    "GGEL": scans.gel,
    "GTAB": diagrams.table,
}


def draw_demo(folder: Path, per_class: int = 30, seed: int = 0) -> Path:
    """Draw `per_class` figures of each class into `folder`, and return their manifest, which is written last."""
    (folder / "images").mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.repeat(list(PAINTERS), per_class)).tolist()
    rows: list[dict[str, str]] = []
    while len(rows) < len(labels):
        article = labels[len(rows) : len(rows) + rng.integers(1, 4)]
        group, topic = f"article-{len(rows) + 1:03}", str(rng.choice(words.TOPICS))
        fulltext = words.fulltext(rng, article, topic)
        for label in article:
            name = f"figure-{len(rows) + 1:03}"
            row = {"id": name, "image": f"images/{name}.jpg", "label": label, "group": group, "source": SOURCE}
            _draw(rng, label).save(folder / row["image"], quality=int(rng.integers(55, 92)))
            rows.append(row | {"caption": words.caption(rng, label, topic), "fulltext": fulltext})
    write_table(folder / "manifest.csv", rows, ["id", "image", "label", "group", "caption", "fulltext", "source"])
    return folder / "manifest.csv"


def demo_manifest() -> Path:
    """The manifest of the default demo set."""
    return kept_drawing("demo", Path(__file__).parent, draw_demo)


def is_synthetic(figures: Iterable[Figure]) -> bool:
    """Whether any of the figures is from a drawn set, by the mark that its manifest rows carry."""
    return any(figure.columns.get("source") == SOURCE for figure in figures)


def draw_figure(rng: np.random.Generator, number: int) -> Image.Image:
    """One of each class in turn."""
    return _draw(rng, list(PAINTERS)[number % len(PAINTERS)])


def _draw(rng: np.random.Generator, label: str) -> Image.Image:
    """One figure, with the accidents of publishing: insets, grey printing, margins, panel letters and blur."""
    width = int(rng.integers(170, 330))
    height = int(width * rng.uniform(0.65, 1.15))
    image = PAINTERS[label](rng, width, height)
    if rng.random() < 0.25:
        share = rng.uniform(0.35, 0.72)
        inset = PAINTERS[rng.choice(list(PAINTERS))](rng, width, height)
        inset = ImageOps.expand(inset.resize((int(width * share), int(height * share))), 2, "white")
        image.paste(inset, (width - inset.width, int(rng.choice([0, height - inset.height]))))
    if rng.random() < 0.2:
        image = image.convert("L").convert("RGB")
    if rng.random() < 0.5:
        image = ImageOps.expand(image, (int(rng.integers(18, 30)), *rng.integers(2, 16, 3).tolist()), "white")
        write(image, (9, 12), str(rng.choice(list("ABCDEF"))), 16)
    image = ImageEnhance.Contrast(image).enhance(rng.uniform(0.75, 1.15))
    return image.filter(ImageFilter.GaussianBlur(rng.uniform(0.8, 1.6))) if rng.random() < 0.15 else image
