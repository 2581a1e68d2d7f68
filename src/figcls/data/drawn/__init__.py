"""Drawn examples of the classes that articles seldom show. `pretrained` learns from them beside the real figures."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from figcls.data.drawings import kept_drawing
from figcls.data.figure import Figure
from figcls.data.sources.manifest import read_manifest
from figcls.data.tables import write_table

SOURCE = "figcls drawn example"
LONGEST_SIDE = 384


def drawn_examples(per_class: int) -> list[Figure]:
    """Training figures, the same ones at every call."""
    return read_manifest(kept_drawing(f"drawn-{per_class}", Path(__file__).parent, lambda f: _draw(f, per_class)))


def is_drawn(figure: Figure) -> bool:
    return figure.columns.get("source") == SOURCE


def _draw(folder: Path, per_class: int) -> Path:
    from figcls.data.drawn import genes, pictures, signals, text  # these import Matplotlib

    painters = {
        "DMFL": pictures.fluorescence,
        "DSEC": signals.ecg,
        "DSEE": signals.eeg,
        "DSEM": signals.emg,
        "GFLO": pictures.flowchart,
        "GGEN": genes.sequence,
        "GMAT": text.formulas,
        "GPLI": text.listing,
        "GSCR": text.screenshot,
        "GTAB": text.table,
    }
    rows = []
    for kind, (label, painter) in enumerate(painters.items()):
        for number in range(per_class):
            rng, name = np.random.default_rng([0, kind, number]), f"drawn-{label}-{number}.jpg"
            _as_printed(painter(rng), rng).save(folder / name, quality=int(rng.integers(70, 95)))
            rows.append({"image": name, "label": label, "split": "train", "group": f"drawn {label}", "source": SOURCE})
    write_table(folder / "manifest.csv", rows, ["image", "label", "split", "group", "source"])
    return folder / "manifest.csv"


def _as_printed(image: Image.Image, rng: np.random.Generator) -> Image.Image:
    """Cut close to the ink, small, and now and then grey."""
    image = image.crop(ImageOps.invert(image).getbbox())
    image = ImageOps.expand(image, max(0, int(rng.integers(-8, 14))), "white")
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE), Image.Resampling.LANCZOS)
    return image.convert("L") if rng.random() < 0.2 else image
