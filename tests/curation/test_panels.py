import io
from itertools import permutations, product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

from figcls.curation.panels import split_panels
from figcls.curation.panels.edges import are_parted, fit_boxes
from figcls.curation.panels.glyphs import CLASSES
from figcls.curation.panels.hints import Hints
from figcls.curation.panels.letters import assign_letters
from figcls.curation.panels.splitter import WEIGHTS, Splitter, load_splitter
from figcls.curation.panels.training import pen
from figcls.curation.panels.training.__main__ import train
from figcls.curation.panels.training.sources import read_figures
from figcls.data.drawn import drawn_examples
from figcls.data.tables import write_table
from figcls.runtime.boxes import iou, share_inside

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
    np.testing.assert_allclose(split_panels(as_jpeg(figure)), boxes, atol=6)


def test_a_large_panel_beside_small_ones():
    figure, _ = page(650, 410)
    boxes = [(0, 0, 400, 410), (410, 0, 650, 200), (410, 210, 650, 410)]
    for seed, (x0, y0, x1, y1) in enumerate(boxes):
        figure.paste(micrograph(seed, (x1 - x0, y1 - y0)), (x0, y0))
    np.testing.assert_allclose(split_panels(figure), boxes, atol=2)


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
    left, right = split_panels(figure)
    assert share_inside((30, 20, 281, 281), left) == share_inside((350, 20, 601, 281), right) == 1
    assert left[2] <= 350 and right[0] >= 281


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
def test_boxes_lie_inside_the_figure_and_none_holds_another(seed):
    rng = np.random.default_rng(seed)
    figure, _ = page(*rng.integers(20, 500, 2).tolist(), colour=str(rng.choice(["white", "black", "grey"])))
    for index in range(rng.integers(1, 7)):
        figure.paste(micrograph(index, tuple(rng.integers(5, 200, 2).tolist())), rng.integers(-20, 400, 2).tolist())
    for x0, y0, x1, y1 in (boxes := split_panels(figure)):
        assert 0 <= x0 < x1 <= figure.width and 0 <= y0 < y1 <= figure.height
    assert all(share_inside(a, b) < 0.9 for a, b in permutations(boxes, 2))


def test_real_training_figures_stay_whole(shared):
    files = sorted((shared / "data/modalities/train").glob("*/*.jpg"))[::12]
    assert np.mean([len(split_panels(Image.open(file))) == 1 for file in files]) >= 0.93


def cut(figure, **hints):
    return load_splitter("cpu").split([figure], [Hints(**hints)])[0]


def charts(letters, form="{}", where=(-0.16, 1.04)):
    figure = Figure((10, 7), layout="constrained")
    for axes, letter in zip(figure.subplots(2, 2).flat, letters, strict=True):
        axes.bar(["control", "low", "high"], [3, 5, 4], color="grey")
        axes.set(ylabel="Cells")
        axes.text(*where, form.format(letter) if letter else "", transform=axes.transAxes, size=20, weight="bold")
    return drawn(figure)


@pytest.mark.parametrize(
    ("letters", "form", "where"),
    [("ABCD", "{}", (-0.16, 1.04)), ("acbd", "{})", (-0.16, 1.04)), ("abcd", "({})", (0.45, -0.2))],
)
def test_letters_are_read_as_printed_and_lie_in_their_panels_boxes(letters, form, where):
    panels = cut(figure := charts(letters, form, where))
    assert "".join(panel.letter for panel in panels) == letters
    for panel in panels:
        figure.paste("white", panel.box)
    assert (np.asarray(figure) < 128).mean() < 1e-4


def test_white_letters_within_micrographs_are_read():
    figure, boxes = grid(6, "white")
    figure = figure.point(lambda value: value if value > 250 else value // 2)
    for letter, box in zip("ABCDEF", boxes, strict=True):
        ImageDraw.Draw(figure).text((box[0] + 8, box[1] + 4), letter, "white", ImageFont.load_default(26))
    assert [panel.letter for panel in cut(figure)] == list("ABCDEF")


def test_a_figure_without_letters_gets_none_whatever_its_caption_names():
    assert [panel.letter for panel in cut(charts([""] * 4), named=tuple("ABCD"))] == [""] * 4


def test_a_pdfs_own_letters_count_where_the_picture_does_not_show_them_well():
    corners = [(0.01, 0.01), (0.51, 0.01), (0.01, 0.51), (0.51, 0.51)]
    printed = tuple((letter, (x, y, x + 0.015, y + 0.025)) for letter, (x, y) in zip("ACBD", corners, strict=True))
    assert [panel.letter for panel in cut(charts([""] * 4), printed=printed)] == list("ACBD")


def test_a_pdfs_images_part_what_the_pixels_do_not_if_the_caption_names_as_many():
    figure, images = micrograph(0, (600, 300)), ((0, 0, 0.5, 1), (0.5, 0, 1, 1))
    assert len(cut(figure, images=images)) == len(cut(figure, named=("A", "B"))) == 1
    assert [panel.box for panel in cut(figure, named=("A", "B"), images=images)] == [
        (0, 0, 300, 300),
        (300, 0, 600, 300),
    ]


def test_a_figure_that_runs_over_pages_is_cut_whole():
    figure, boxes = grid(30, "white", rows=12, columns=2)
    np.testing.assert_allclose(split_panels(figure), boxes, atol=8)


def lettering(seen, named=""):
    """The letters of a 2 × 3 grid of panels, where `seen` has a clear glyph above the corner of some."""
    panels = np.array([(x, y, x + 280, y + 280) for y in (40, 380) for x in (20, 340, 660)], float)
    glyphs = np.array([(x, y - 30, x + 18, y - 8) for x, y, _, _ in panels[[own != " " for own in seen]]])
    sure = np.eye(len(CLASSES))[[CLASSES.index(letter) for letter in seen.replace(" ", "")]]
    return "".join(letter or " " for letter, _ in assign_letters(panels, glyphs, sure, named))


@pytest.mark.parametrize(
    ("seen", "named", "expected"),
    [
        ("A  B  ", "", "AAABBB"),
        ("ABC   ", "", "ABCABC"),
        ("A BC D", "", "AABCCD"),
        ("AB DEF", "", "ABCDEF"),
        ("ABCDE ", "ABCDEF", "ABCDEF"),
        ("A  CDE", "", "A  CDE"),
        ("A  B  ", "ABC", "AAAB  "),
        ("ABCDEX", "", "ABCDEE"),
    ],
)
def test_a_panel_shares_its_groups_letter_but_never_one_that_may_be_anothers(seen, named, expected):
    assert lettering(seen, named) == expected


def test_rough_boxes_are_moved_onto_the_pictures():
    figure, boxes = grid(0, "white")
    rough = [(x0 + 5, y0 + 4, x1 - 6, y1 - 3) for x0, y0, x1, y1 in boxes]
    assert fit_boxes(np.asarray(figure.convert("L")), rough) == boxes


def test_a_batch_is_cut_as_its_figures_are_alone():
    figures = [grid(4, "white")[0], charts("ABCD"), blot()]
    together = load_splitter("cpu").split(figures)
    assert [[panel.box for panel in own] for own in together] == [split_panels(figure) for figure in figures]


@pytest.mark.gpu
def test_a_gpu_cuts_as_a_cpu_does():
    figures = [grid(4, "white")[0], charts("ABCD"), blot()]
    for ours, theirs in zip(*(load_splitter(device).split(figures) for device in ("cpu", "cuda")), strict=True):
        assert [panel.letter for panel in ours] == [panel.letter for panel in theirs]
        np.testing.assert_allclose([panel.box for panel in ours], [panel.box for panel in theirs], atol=1)


def test_real_training_figures_are_cut_and_lettered(shared):
    figures = [figure for figure in read_figures(shared / "data") if len(figure.boxes) > 1][::6]
    right = [
        any(iou(panel.box, box) > 0.6 and panel.letter.lower() == letter[:1].lower() for panel in panels)
        for figure, panels in zip(figures, load_splitter("cpu").split([own.image for own in figures]), strict=True)
        for box, letter in zip(figure.boxes, figure.letters, strict=True)
    ]
    assert np.mean(right) > 0.85


def test_the_card_credits_its_articles():
    assert "articles.txt" in (WEIGHTS / "README.md").read_text("utf-8")
    assert len((WEIGHTS / "articles.txt").read_text().split()) > 500


def test_the_weights_are_rebuilt_from_the_training_split_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(pen, "FAMILIES", {"DejaVu Sans": 1})
    monkeypatch.setattr("figcls.curation.panels.training.examples.SERIF", "DejaVu Serif")
    monkeypatch.setattr("figcls.curation.panels.training.sources.drawn_examples", lambda _: drawn_examples(2))
    (figure, boxes), labels = grid(8, "white"), ["DMLI", "GFIG", "D3DR", "GGEL", "GCHE", "GSYS"]
    for folder in ("compounds", "panels"):
        (tmp_path / folder).mkdir()
        figure.save(tmp_path / folder / "a.png")
    corners = [dict(zip(("x0", "y0", "x1", "y1"), box, strict=True)) for box in boxes]
    rows = [own | {"image": "a.png", "panel": "", "split": "train", "doi": "seen"} for own in corners]
    write_table(
        tmp_path / "compounds/boxes.csv", [*rows, rows[0] | {"image": "no.png", "split": "test"}], list(rows[0])
    )
    rows = [{"image": "a.png", "label": label, "split": "train", "group": "also seen"} for label in labels]
    write_table(
        tmp_path / "panels/manifest.csv", [*rows, rows[0] | {"image": "no.png", "split": "test"}], list(rows[0])
    )

    train(tmp_path, tmp_path / "out", steps=3)
    torch.manual_seed(0)
    before, after = Splitter(), load_splitter("cpu", tmp_path / "out")
    for name in ("detector.head.weight", "reader.head.3.weight"):
        change = (after.get_parameter(name) - before.get_parameter(name)).abs().max()
        assert 2e-5 < change < 1e-2
    assert (tmp_path / "out/articles.txt").read_text() == "also seen\nseen\n"


def test_a_cut_counts_as_shown_only_at_a_gutter_or_a_seam():
    halves = [(0, 0, 240, 200), (240, 0, 480, 200)]
    assert are_parted(np.asarray(grid(0, "white", 1, 2)[0].convert("L")), halves)
    assert not are_parted(np.asarray(micrograph(0, (480, 200)).convert("L")), halves)
