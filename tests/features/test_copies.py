import io
from collections import Counter

import numpy as np
import pytest
from PIL import Image, ImageDraw

from figcls.data.figure import Figure
from figcls.data.sources import read_figures
from figcls.engine.engine import Engine
from figcls.features import fingerprint
from figcls.features.feature_set import FeatureSet


def linked(images):
    """For each image, the first one that it is taken for a copy of."""
    figures = [Figure(str(row), image) for row, image in enumerate(images)]
    block = Engine(FeatureSet(fingerprint.BLOCK)).extract(figures).blocks[fingerprint.NAME]
    shared = fingerprint.shared_by_copies(fingerprint.fingerprints(figures, block), block)
    first = {name: row for row, name in reversed(list(enumerate(shared)))}
    return [first[name] for name in shared]


def saved_again(image, scale=1.0, quality=75):
    size = round(image.width * scale), round(image.height * scale)
    image.convert("RGB").resize(size).save(file := io.BytesIO(), "JPEG", quality=quality)
    return Image.open(file)


def chart(heights, kind="bars"):
    image = Image.new("RGB", (400, 300), "white")
    draw = ImageDraw.Draw(image)
    draw.line([(40, 20), (40, 270), (390, 270)], "black", 2)
    draw.text((160, 5), "Relative expression", "black")
    points = [(80 + 70 * place, 270 - height) for place, height in enumerate(heights)]
    draw.line(points, "navy") if kind == "line" else [draw.rectangle((x, y, x + 30, 270), "navy") for x, y in points]
    return image


def test_resized_recompressed_and_grey_copies_are_found_and_nothing_else(drawn):
    images = [Image.open(figure.image) for figure in read_figures(drawn)]
    copies = [saved_again(image, 0.7, 60) for image in images] + [image.convert("L") for image in images]
    assert linked(images + copies) == list(range(48)) * 3


def test_a_large_jpeg_and_its_png_copy(drawn, tmp_path):
    Image.open(read_figures(drawn)[0].image).resize((3000, 2000)).save(tmp_path / "a.jpg")
    Image.open(tmp_path / "a.jpg").save(tmp_path / "a.png", compress_level=1)
    assert linked([tmp_path / "a.jpg", tmp_path / "a.png"]) == [0, 0]


def test_many_copies_of_one_picture_are_one(drawn):
    image = Image.open(read_figures(drawn)[0].image)
    assert set(linked([saved_again(image, scale, q) for scale in (0.6, 0.8, 1.2) for q in range(50, 95, 5)])) == {0}


@pytest.mark.parametrize("kind", ["bars", "line"])
def test_charts_in_one_style_stay_apart(kind):
    heights = np.random.default_rng(0).integers(100, 220, (120, 4)).tolist()
    assert linked([chart(row, kind) for row in heights]) == list(range(120))


def test_small_steps_make_no_chain():
    assert max(Counter(linked([chart([100, 40 + step / 2, 80, 60]) for step in range(400)])).values()) <= 16


def test_blank_pictures_are_copies_only_if_identical():
    assert linked([Image.new("L", (9, 9), level) for level in (7, 8, 7)]) == [0, 1, 0]


@pytest.mark.parametrize("name", ["modalities/train", "panels/manifest.csv"])
def test_real_sets_get_no_large_groups(shared, name):
    first = linked([figure.image for figure in read_figures(shared / "data" / name)])
    assert max(Counter(first).values()) <= 3 and len(set(first)) > 0.98 * len(first)
