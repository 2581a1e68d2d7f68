"""Stand-in pictures, for sizes at which we have no real ones. Accuracy on them means nothing.

`python benchmarks/stand_ins.py FOLDER` lays out ImageCLEF 2016 and 2013 at full size around the real label files.
"""

import random
import shutil
import sys
from collections import defaultdict
from functools import cache
from pathlib import Path

from harness import data_folder
from PIL import Image

from figcls.data.imageclef import figure_id
from figcls.data.imageclef_text import read_labels

SIDE = 64
SIZE_OF_2013 = 3400
"""Brings the training set to the paper's ten thousand or so."""
_random = random.Random(0)


@cache
def _sources() -> dict[str, list[Image.Image]]:
    sources = defaultdict(list)
    for path in sorted((data_folder() / "modalities" / "train").glob("*/*.jpg")):
        sources[path.parent.name].append(Image.open(path).convert("RGB").resize((2 * SIDE, 2 * SIDE)))
    return sources


def save_crop(path: Path, label: str) -> None:
    """A random part of a real figure: of that class if we have it, else of one that always stands in for it."""
    sources = _sources()
    image = _random.choice(sources.get(label) or random.Random(label).choice(list(sources.values())))
    box = [start + _random.uniform(0, SIDE / 2) for start in (0, 0, 1.5 * SIDE, 1.5 * SIDE)]
    path.parent.mkdir(parents=True, exist_ok=True)
    image.resize((SIDE, SIDE), box=box).save(path)


def thumbnails(folder: Path, count: int) -> Path:
    for index in range(count):
        save_crop(folder / f"{index}.jpg", _random.choice(list(_sources())))
    return folder


def imageclef(folder: Path) -> None:
    real = data_folder() / "imageclef2016"
    training = dict(read_labels(real / "SubfigureClassificationTraining2016-GT.csv"))
    for panel, label in training.items():
        save_crop(folder / "SubfigureClassificationTraining2016" / label / f"{panel}.jpg", label)
    for panel, label in dict(read_labels(real / "SubfigureClassificationTest2016GT.csv")).items():
        save_crop(folder / "SubfigureClassificationTest2016" / f"{panel}.jpg", label)
    for index, label in enumerate(_random.choices(sorted(set(training.values())), k=SIZE_OF_2013)):
        part = "ImageCLEF2013TrainingSet" if index % 2 else "ImageCLEFTestSetGROUNDTRUTH"
        save_crop(folder / part / label / f"old{index}-1.jpg", label)
    for name in ("SubfigureClassificationTest2016GT.csv", "CompoundFigureDetectionTest2016-Captions.csv"):
        shutil.copyfile(real / name, folder / name)

    # We have no training captions either: each training figure gets random words of the test captions.
    words = (real / "CompoundFigureDetectionTest2016-Captions.csv").read_text(encoding="utf-8").split()
    figures = dict.fromkeys(figure_id(panel) for panel in training)
    lines = (f"{figure}\t{' '.join(_random.sample(words, 80))}\n" for figure in figures)
    (folder / "CompoundFigureDetectionTraining2016-Captions.csv").write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    imageclef(Path(sys.argv[1]))
