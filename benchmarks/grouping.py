"""How long grouping takes for many figures, and how well copies are found: `python benchmarks/grouping.py`.

The large sets are thumbnails of random crops of real training figures, a tenth of them copies, and thumbnails of
charts in one style, which all have to be compared closely.
"""

import io
import random
import time
from collections import Counter

import numpy as np
import torch
from harness import data_folder, record
from PIL import Image, ImageDraw

from figcls.data.figure import Figure
from figcls.data.groups import find_groups
from figcls.data.images.views import render
from figcls.data.sources import read_figures
from figcls.features import fingerprint

SIZE = 100_000
chance = random.Random(0)


def block_of(images) -> torch.Tensor:
    extractor = fingerprint.Fingerprint()
    return torch.cat([extractor(render(image, extractor.view)[None]) for image in images])


def copy_of(image: Image.Image) -> Image.Image:
    scale = chance.choice([0.5, 0.6, 0.75, 0.9, 1, 1.5])
    small = image.resize([max(1, round(side * scale)) for side in image.size], chance.choice([1, 2, 3]))
    small.save(file := io.BytesIO(), "JPEG", quality=chance.choice([50, 60, 75, 90]))
    return Image.open(file)


def crops(images: list[Image.Image]):
    for _ in range(SIZE * 9 // 10):
        image = chance.choice(images)
        left, top, right, bottom = (chance.uniform(0, 0.3) * side for side in image.size * 2)
        yield (crop := image.crop((left, top, image.width - right, image.height - bottom)))
        if chance.random() < 1 / 9:
            yield copy_of(crop)


def charts():
    for _ in range(SIZE):
        image = Image.new("L", (256, 192), 255)
        draw = ImageDraw.Draw(image)
        draw.line([(20, 10), (20, 175), (250, 175)], 0, 2)
        draw.line([(30 + 30 * step, chance.uniform(60, 120)) for step in range(8)], 60)
        yield image


def keys_of(block: torch.Tensor) -> list[str]:
    figures = [Figure(str(row), label="ab"[row % 2]) for row in range(len(block))]
    grouping = find_groups(figures, fingerprint.shared_by_copies(fingerprint.fingerprints(figures, block), block))
    grouping.describe()
    return grouping.keys()


def main() -> None:
    results, training = {}, []
    for name in ("modalities", "panels/manifest.csv"):
        figures = read_figures(data_folder() / name)
        images = [Image.open(figure.image).convert("RGB") for figure in figures]
        training += [image for image, figure in zip(images, figures, strict=True) if figure.split == "train"]
        sizes, keys = Counter(keys_of(block_of(images))), keys_of(block_of([*images, *map(copy_of, images)]))
        found = float(np.mean(np.array(keys[: len(images)]) == keys[len(images) :]))
        results[name] = {"figures": len(images), "groups": len(sizes), "largest": max(sizes.values()), "found": found}
    for name, images in {"crops": crops(training), "charts": charts()}.items():
        block, start = block_of(images), time.perf_counter()
        sizes = Counter(keys_of(block))
        seconds = time.perf_counter() - start
        results[name] = {"figures": len(block), "groups": len(sizes), "largest": max(sizes.values()), "s": seconds}
    for name, figures in results.items():
        record(f"grouping {name}", **figures)


if __name__ == "__main__":
    main()
