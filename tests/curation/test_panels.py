import io
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

from figcls.curation.panels import split_panels

FONT = ImageFont.load_default(18)


def micrograph(seed, size=(240, 200)):
    rng = np.random.default_rng(seed)
    blobs = ndimage.gaussian_filter(rng.normal(size=size[::-1]), 5)
    grey = 125 + 30 * blobs / blobs.std() + rng.normal(0, 3, blobs.shape)
    return Image.fromarray(grey.clip(30, 215).astype(np.uint8)).convert("RGB")


def grid(gap, colour, rows=2, columns=3):
    figure = Image.new("RGB", (columns * (240 + gap) - gap, rows * (200 + gap) - gap), colour)
    boxes = []
    for seed, (row, column) in enumerate(product(range(rows), range(columns))):
        x, y = column * (240 + gap), row * (200 + gap)
        figure.paste(micrograph(seed), (x, y))
        boxes.append((x, y, x + 240, y + 200))
    return figure, boxes


def as_jpeg(image):
    saved = io.BytesIO()
    image.save(saved, "JPEG", quality=80)
    return Image.open(saved)


def drawn(figure):
    saved = io.BytesIO()
    figure.savefig(saved, format="png", dpi=100)
    return Image.open(saved).convert("RGB")


def page(width=800, height=600, colour="white"):
    image = Image.new("RGB", (width, height), colour)
    return image, ImageDraw.Draw(image)


@pytest.mark.parametrize(
    ("gap", "colour"),
    [(20, "white"), (2, "white"), (1, "white"), (0, "white"), (2, "black"), (12, "black"), (6, "navy")],
)
def test_micrographs_part_in_reading_order(gap, colour):
    figure, boxes = grid(gap, colour)
    np.testing.assert_allclose(split_panels(as_jpeg(figure)), boxes, atol=4)


def test_a_large_panel_beside_small_ones():
    figure, _ = page(650, 410)
    boxes = [(0, 0, 400, 410), (410, 0, 650, 200), (410, 210, 650, 410)]
    for seed, (x0, y0, x1, y1) in enumerate(boxes):
        figure.paste(micrograph(seed, (x1 - x0, y1 - y0)), (x0, y0))
    assert split_panels(figure) == boxes


def test_a_hairline_in_a_large_figure_survives_the_reduction():
    figure, _ = page(4002, 1500)
    for seed, x in enumerate((0, 2002)):
        figure.paste(micrograph(seed, (500, 375)).resize((2000, 1500)), (x, 0))
    np.testing.assert_allclose(split_panels(figure), [(0, 0, 2000, 1500), (2002, 0, 4002, 1500)], atol=8)


def test_scans_on_black_part():
    figure, draw = page(640, 300, "black")
    for x in (30, 350):
        draw.ellipse((x, 20, x + 250, 280), fill=(90, 90, 90), outline="white", width=8)
        draw.ellipse((x + 70, 80, x + 180, 220), fill="black")
    np.testing.assert_allclose(split_panels(figure), [(30, 20, 281, 281), (350, 20, 601, 281)], atol=2)


def test_each_chart_keeps_its_title_labels_and_legend():
    figure = Figure((10, 7))
    figure.subplots_adjust(0.08, 0.08, 0.85, 0.94, 0.8, 0.45)
    for axes in figure.subplots(2, 2).flat:
        axes.plot([1, 3, 2, 4], label="treated")
        axes.set(title="Growth", xlabel="Time (days)", ylabel="Cells")
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
    found = split_panels(drawn(figure))
    assert len(found) == 4
    for axes, box in zip(figure.axes, found, strict=True):
        x0, y0, x1, y1 = axes.get_tightbbox().extents
        np.testing.assert_allclose(box, (x0, 700 - y1, x1, 700 - y0), atol=8)


def test_letters_part_panels_that_are_only_writing():
    figure, draw = page(800, 300)
    for x, letter in ((5, "A"), (410, "B")):
        draw.text((x, 5), letter, "black", ImageFont.load_default(26))
        draw.multiline_text((x + 30, 45), "ACGTTGCAACGTTGCAACGTTGCAACGT\n" * 10, "black", FONT)
    left, right = split_panels(figure)
    assert left[2] <= 410 <= right[0] <= 414


def bars_without_axes():
    figure = Figure((7, 5))
    axes = figure.subplots()
    axes.bar(["control", "low dose", "high dose"], [3, 5, 4], width=0.85, color="grey")
    axes.spines[:].set_visible(False)
    return drawn(figure)


def heat_map():
    figure = Figure((7, 5))
    axes = figure.subplots()
    figure.colorbar(axes.imshow(np.random.default_rng(0).random((5, 6))))
    return as_jpeg(drawn(figure))


def ruled_table():
    image, draw = page(801, 401)
    for row, column in product(range(5), range(4)):
        draw.rectangle((200 * column, 80 * row, 200 * column + 200, 80 * row + 80), outline="black")
        draw.text(
            (200 * column + 12, 80 * row + 30), f"{row * 17 + column}.5 mg" if column else str(row), "black", FONT
        )
    return image


def open_table():
    image, draw = page()
    for row, column in product(range(14), range(3)):
        draw.text((20 + 280 * column, 20 + 40 * row), f"{row * 17}.5 (0.2)" if column else str(row), "black", FONT)
    return image


def flowchart():
    image, draw = page(500, 700)
    for y in range(20, 700, 170):
        draw.rectangle((120, y, 380, y + 110), outline="black", width=2)
        draw.text((150, y + 45), "Screened (n = 120)", "black", FONT)
        if y < 500:
            draw.line((250, y + 114, 250, y + 166), "black", 2)
    return image


def ecg():
    image, draw = page()
    for y in range(90, 600, 140):
        draw.line([(x, y - 60 * (x % 90 == 0) + 20 * (x % 90 == 5)) for x in range(40, 790, 5)], "black", 2)
    return image


def blot():
    image, draw = page(600, 460)
    draw.text((130, 20), "0 h        1 h        6 h        24 h", "black", FONT)
    for seed, y in enumerate(range(60, 400, 130)):
        image.paste(micrograph(seed, (340, 120)), (110, y))
        draw.text((30, y + 50), "Actin", "black", FONT)
    return image


def gel():
    image, draw = page(600, 400, "black")
    for x, y in product(range(30, 560, 90), (60, 130, 170, 300)):
        draw.rectangle((x, y, x + 65, y + 12), "white")
    return image


@pytest.mark.parametrize(
    "draw", [bars_without_axes, heat_map, ruled_table, open_table, flowchart, ecg, blot, gel, lambda: page()[0]]
)
def test_single_figures_stay_whole(draw):
    image = draw()
    assert split_panels(image) == [(0, 0, *image.size)]


@pytest.mark.parametrize("size", [(1, 1), (5000, 1), (3, 2600), (60, 30)])
def test_odd_sizes_give_the_whole_image(size):
    assert split_panels(Image.effect_noise(size, 50)) == [(0, 0, *size)]


@given(st.integers(0, 10**6))
def test_boxes_lie_inside_the_figure_and_never_overlap(seed):
    rng = np.random.default_rng(seed)
    figure, _ = page(*rng.integers(20, 500, 2).tolist(), colour=str(rng.choice(["white", "black", "grey"])))
    for index in range(rng.integers(1, 7)):
        figure.paste(micrograph(index, tuple(rng.integers(5, 200, 2).tolist())), rng.integers(-20, 400, 2).tolist())
    uses = np.zeros(figure.size, int)
    for x0, y0, x1, y1 in split_panels(figure):
        assert 0 <= x0 < x1 <= figure.width and 0 <= y0 < y1 <= figure.height
        uses[x0:x1, y0:y1] += 1
    assert uses.max() == 1


def test_real_training_figures_stay_whole(shared):
    files = sorted((shared / "data/modalities/train").glob("*/*.jpg"))[::4]
    assert np.mean([len(split_panels(Image.open(file))) == 1 for file in files]) >= 0.97
