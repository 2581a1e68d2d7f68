"""Stand-in figures and networks, for sizes at which we have no real ones. Accuracy on them means nothing.

Pictures are random parts of the real `modalities`. Texts are made-up words that follow Zipf's law.
`python benchmarks/stand_ins.py FOLDER [COUNT [SIDE]]` writes a set, by default of ImageCLEF's size.
"""

import itertools
import sys
from collections import defaultdict
from functools import cache
from pathlib import Path

import numpy as np
from harness import data_folder
from PIL import Image

from figcls.data.tables import write_table
from figcls.data.taxonomy import CLASS_NAMES
from figcls.runtime.threads import in_threads

IMAGECLEF = 14_166
"""The paper's ten thousand training figures, and its 4,166 test figures."""
TEST_SHARE = 4166 / IMAGECLEF
CLASSES = sorted(CLASS_NAMES, key=lambda code: code[::-1])  # mixes diagnostic and generic ones
FIGURES_AN_ARTICLE, CAPTION_WORDS, ARTICLE_WORDS = 5, 60, 5000
MISLABELLED = 0.1
"""Easy labels would flatter the SVMs, whose time grows with their mistakes."""
_SYLLABLES = [consonant + vowel for consonant in "bdgklmnr" for vowel in "aeiou"]
WORDS = np.array(["".join(parts) for parts in itertools.product(_SYLLABLES, repeat=3)])


def _zipf(count: int, size: int, rng: np.random.Generator, power: float = 1.0) -> np.ndarray:
    cumulative = np.cumsum(np.arange(1, count + 1) ** -power)
    return np.searchsorted(cumulative, cumulative[-1] * rng.random(size))


def text(words: int, topic: int, rng: np.random.Generator) -> str:
    """One word in twenty belongs to the topic."""
    ranks = _zipf(len(WORDS), words, rng)
    ranks[::20] = 1000 + 50 * topic + rng.integers(100, size=len(ranks[::20]))
    return " ".join(WORDS[ranks].tolist())


@cache
def _sources() -> list[list[Path]]:
    sources = defaultdict(list)
    for path in sorted((data_folder() / "modalities" / "train").glob("*/*.jpg")):
        sources[path.parent.name].append(path)
    return list(sources.values())


def picture(topic: int, side: int, rng: np.random.Generator) -> Image.Image:
    """Its longer side is `side`, and its shape varies."""
    paths = _sources()[topic % len(_sources())]
    image = Image.open(paths[rng.integers(len(paths))])
    box = (np.array([0, 0, 0.8, 0.8]) + 0.2 * rng.random(4)) * (image.size * 2)
    return image.resize((side, round(side * rng.uniform(0.6, 1))), Image.Resampling.BILINEAR, tuple(box))


def figures(folder: Path, count: int, side: int = 320, suffix: str = "jpg", classes: int = 30, **saving: str) -> Path:
    """Write `images.csv`, `captions.csv` and `articles.csv`, each with more text. The classes are uneven."""
    (folder / "files").mkdir(parents=True)

    def article(first: int) -> list[dict[str, object]]:
        rng, rows = np.random.default_rng([count, side, first]), []
        topics = _zipf(classes, min(FIGURES_AN_ARTICLE, count - first), rng, 1.3).tolist()
        shared = {"group": first, "fulltext_file": f"files/{first}.txt"}
        shared["split"] = "test" if first >= (1 - TEST_SHARE) * count else "train"
        (folder / f"files/{first}.txt").write_text(text(ARTICLE_WORDS, topics[0], rng))
        for index, topic in enumerate(topics, first):
            image = f"files/{index}.{suffix}"
            picture(topic, side, rng).save(folder / image, **saving)
            label = _zipf(classes, 1, rng, 1.3)[0] if rng.random() < MISLABELLED else topic
            rows.append({"image": image, "label": CLASSES[label], "caption": text(CAPTION_WORDS, topic, rng)})
        return [row | shared for row in rows]

    rows = list(itertools.chain.from_iterable(in_threads(article, range(0, count, FIGURES_AN_ARTICLE))))
    columns = ["image", "label", "group", "split", "caption", "fulltext_file"]
    for width, name in enumerate(("images", "captions", "articles"), start=4):
        write_table(folder / f"{name}.csv", rows, columns[:width])
    return folder


def compounds(folder: Path, count: int, side: int = 320) -> Path:
    """Figures of two to six panels, in rows of two on a white page."""
    folder.mkdir(parents=True)

    def compound(index: int) -> None:
        rng, pitch = np.random.default_rng([count, index]), side + side // 16
        rows = int(rng.integers(1, 4))
        page = Image.new("RGB", (2 * pitch, rows * pitch), "white")
        for place in range(2 * rows):
            panel = picture(int(rng.integers(30)), side, rng).resize((side, side))
            page.paste(panel, (place % 2 * pitch, place // 2 * pitch))
        page.save(folder / f"{index}.jpg")

    list(in_threads(compound, range(count)))
    return folder


def pinned_networks(folder: Path) -> Path:
    """A folder to give as FIGCLS_NETWORKS, with random weights for the networks of `pretrained`."""
    import timm
    from safetensors.torch import save_file

    from figcls.features.networks.pinned import SOURCES

    folder.mkdir(parents=True)
    for name in SOURCES:
        save_file(timm.create_model(name).half().state_dict(), folder / f"{name}.safetensors")
    return folder


def network(name: str, folder: Path) -> Path:
    """A folder to give as `backbone`. Random weights take as long as trained ones, and need no download."""
    import timm
    from timm.models._hub import save_for_hf

    save_for_hf(timm.create_model(name), folder, safe_serialization=True)
    return folder


if __name__ == "__main__":
    figures(Path(sys.argv[1]), *map(int, sys.argv[2:] or [IMAGECLEF]))
