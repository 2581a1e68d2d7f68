"""Which figures a review page shows, and what it holds. test_review_page.py uses the page in a browser."""

from collections import Counter

import numpy as np
import pytest
import torch
from curation.review_support import make_manifest, mean_colours, page_data
from PIL import Image

from figcls.curation.review import command, pictures, review
from figcls.curation.review.guesses import Guess, read_guesses
from figcls.curation.review.likeness import likeness
from figcls.curation.review.selection import most_useful, random_sample
from figcls.data.figure import Figure
from figcls.errors import FigclsError


@pytest.fixture(autouse=True)
def embedded(monkeypatch):
    ids = []

    def embed(figures):
        ids.extend(figure.id for figure in figures)
        return mean_colours(figures)

    monkeypatch.setattr("figcls.curation.review.similarity.embed", embed)
    return ids


def shown(page):
    return [figure["row"] for figure in page_data(page)["figures"]]


def corpus(sizes, **fields):
    return [Figure(f"{g}-{i}", caption="x", group=f"g{g}", **fields) for g, n in enumerate(sizes) for i in range(n)]


def test_only_a_review_page_is_replaced(tmp_path):
    manifest, page = make_manifest(tmp_path, [{}] * 3), tmp_path / "review.html"
    page.write_text("<html>my notes</html>")
    with pytest.raises(FigclsError, match="not an earlier result"):
        review([manifest], page, overwrite=True)
    assert page.rename(tmp_path / "notes.html").read_text() == "<html>my notes</html>"
    review([manifest], page)
    review([make_manifest(tmp_path, [{}] * 4)], page)
    assert shown(page) == [0, 1, 2, 3]


def test_the_page_is_never_written_over_a_manifest(tmp_path):
    manifest = make_manifest(tmp_path, [{}] * 3)
    with pytest.raises(FigclsError, match=r"\.html"):
        review([manifest], manifest, overwrite=True)


@pytest.mark.parametrize("size", [0, -1, 5001])
def test_a_sample_of_impossible_size_is_refused(tmp_path, size):
    with pytest.raises(FigclsError, match="between 1 and 5,000"):
        review([make_manifest(tmp_path, [{}])], tmp_path / "r.html", sample=size)


def test_rows_that_cannot_be_shown_are_counted(tmp_path):
    rows = [{}, {"image": "gone.png"}, {"image": "", "error": "broken", "caption": "A"}, {"image": "", "caption": "B"}]
    summary = review([make_manifest(tmp_path, rows)], tmp_path / "r.html")
    assert shown(summary.out) == [0, 3]
    assert (summary.rows, summary.shown) == (4, 2)
    assert "1 unreadable image" in str(summary) and "gone.png" in str(summary) and "1 row without" in str(summary)


def test_a_manifest_without_its_images_names_the_cause(tmp_path):
    with pytest.raises(FigclsError, match=r"gone\.png: file not found"):
        review([make_manifest(tmp_path, [{"image": "gone.png"}])], tmp_path / "r.html")
    assert not (tmp_path / "r.html").exists()


def test_past_the_limit_the_most_useful_are_shown_and_embedded(tmp_path, monkeypatch, embedded):
    monkeypatch.setattr(command, "MOST_FIGURES", 5)
    rows = [{"predicted": "other", "confidence": 0.9 + i / 1000} for i in range(20)]
    rows[11] |= {"confidence": 0.4}
    rows[12] |= {"unfamiliar": "TRUE"}
    rows[13] |= {"label": "gel"}
    rows[14] |= {"predicted": "gel", "confidence": 1}
    rows[0] |= {"label": "other", "confidence": 0.3}
    summary = review([make_manifest(tmp_path, rows)], tmp_path / "r.html")
    assert shown(summary.out) == [1, 11, 12, 13, 14]
    assert embedded == ["f1", "f11", "f12", "f13", "f14"]
    assert "5 most useful of 20" in str(summary) and "5 most useful of 20" in page_data(summary.out)["notes"][0]


def test_without_the_network_s_weights_there_is_still_a_page(tmp_path, monkeypatch):
    def offline(figures):
        raise FigclsError("Could not load the weights")

    monkeypatch.setattr("figcls.curation.review.similarity.embed", offline)
    summary = review([make_manifest(tmp_path, [{}] * 3)], tmp_path / "r.html")
    assert shown(summary.out) == [0, 1, 2] and "are off. Could not load the weights" in str(summary)


def test_without_guesses_the_groups_take_turns():
    figures = corpus([50, 1, 1, 1])
    rows = most_useful(figures, [Guess()] * 53, range(53), limit=4, seed=0)
    assert {figures[row].group for row in rows} == {"g0", "g1", "g2", "g3"}


@pytest.mark.parametrize(("cell", "value"), [("0.5", 0.5), ("0,5", 0.5), ("50 %", 0.5), ("", None), ("nan", None)])
def test_confidence_as_spreadsheets_save_it(cell, value):
    [guess] = read_guesses([Figure("a", columns={"predicted": " CT ", "confidence": cell})], "label")
    assert guess == Guess("CT", value)


def test_guesses_about_another_column_are_left_out():
    figures = [Figure("a", label="axial", columns={"predicted": "CT"})]
    assert read_guesses(figures, "plane") == [Guess()]
    assert read_guesses(figures, "label") == [Guess("CT")]


def test_a_sample_reads_its_own_images_only_and_holds_no_guess(tmp_path, monkeypatch, embedded):
    opened, open_plain = [], pictures.open_plain
    monkeypatch.setattr(pictures, "open_plain", lambda path, *_: opened.append(path.stem) or open_plain(path))
    manifest = make_manifest(tmp_path, [{"predicted": "gel", "confidence": 0.4, "unfamiliar": "true"}] * 40)
    page = review([manifest], tmp_path / "r.html", sample=7).out
    rows = shown(page)
    assert sorted(opened) == sorted(f"f{row}" for row in rows) and len(set(rows)) == 7 and not embedded
    assert {(f["guess"], f["confidence"], f["doubt"]) for f in page_data(page)["figures"]} == {("", None, "")}
    assert shown(review([manifest], page, sample=7).out) == rows
    assert set(shown(review([manifest], page, sample=7, seed=1).out)) != set(rows)


@pytest.mark.parametrize("labelled", [False, True])
def test_every_figure_has_the_same_chance_whatever_its_group_or_label(labelled):
    figures = corpus([30, 10, 5, 2, 1, 1, 1])
    for figure in figures[25:35] if labelled else []:
        figure.label = "gel"
    drawn = Counter(row for seed in range(4000) for row in random_sample(figures, 5, seed))
    assert all(abs(drawn[row] / 4000 - 0.1) < 0.02 for row in range(50))


def test_a_sample_spares_most_groups_and_takes_whole_ones_once_there_are_labels():
    figures = corpus([10] * 100)
    assert 15 <= len({figures[row].group for row in random_sample(figures, 50, seed=0)}) <= 21
    figures[0].label = "gel"
    sizes = Counter(figures[row].group for row in random_sample(figures, 50, seed=0))
    assert sum(size < 10 for size in sizes.values()) <= 2


def test_a_sample_leaves_a_given_training_split_and_its_groups_alone():
    figures = corpus([3, 3, 3])
    figures[0].split, figures[3].split = "train", "val"
    assert sorted(random_sample(figures, 9, seed=0)) == [6, 7, 8]
    with pytest.raises(FigclsError, match="nothing to draw"):
        random_sample(corpus([3], split="train"), 2, seed=0)


def test_a_sample_says_what_it_takes_from_training(tmp_path):
    manifest = make_manifest(tmp_path, [{"group": "one", "label": "gel"}] * 6)
    text = str(review([manifest], tmp_path / "r.html", sample=2))
    assert "lose 6 labelled figures" in text and "leaves 0 figures to train on" in text


def test_later_rounds_cannot_add_picked_figures_to_the_test_split(tmp_path):
    rows = [{"group": "a", "label": "gel", "split": "test"}, {"group": "a"}, {"group": "b"}, {"split": "test"}, {}]
    summary = review([make_manifest(tmp_path, rows)], tmp_path / "r.html")
    assert [(f["row"], f["test"]) for f in page_data(summary.out)["figures"]] == [
        (0, True),
        (2, False),
        (3, True),
        (4, False),
    ]
    assert "1 unlabelled figure from the same groups" in str(summary)


def test_a_parent_is_held_once_with_each_panel_s_box(tmp_path):
    (tmp_path / "parents").mkdir()
    Image.new("RGB", (800, 400)).save(tmp_path / "parents/whole.png")
    boxes = [dict(x0=x, y0=100, x1=x + 400, y1=400, parent="parents/whole.png") for x in (0, 400)]  # noqa: C408
    data = page_data(review([make_manifest(tmp_path, [*boxes, {"parent": "gone.png"}])], tmp_path / "r.html").out)
    assert [figure["box"] for figure in data["figures"]] == [[0, 0.25, 0.5, 1], [0.5, 0.25, 1, 1], None]
    assert [parent["original"] for parent in data["parents"].values()] == [(tmp_path / "parents/whole.png").as_uri()]


def test_a_file_that_browsers_show_differently_is_not_linked(tmp_path):
    Image.fromarray(np.arange(250_000, dtype=np.uint32).reshape(500, 500).astype(np.uint16) % 4096).save(
        tmp_path / "a.png"
    )
    Image.new("RGB", (500, 500)).save(tmp_path / "b.tif")
    data = page_data(review([tmp_path], tmp_path / "r.html").out)
    assert [figure["original"] for figure in data["figures"]] == [None, None]


def test_short_vectors_keep_neighbours_and_clusters_are_pure():
    rng = np.random.default_rng(0)
    truth = np.repeat(np.arange(6), [60, 60, 40, 20, 10, 10])
    result = likeness(torch.tensor(rng.normal(size=(6, 200))[truth] + rng.normal(size=(200, 200))))
    assert result.vectors.shape == (200, 64) and result.vectors.dtype == np.int8
    products = result.vectors.astype(int) @ result.vectors.T.astype(int)
    assert np.allclose(products.diagonal(), 127**2, rtol=0.02)
    assert (truth[products.argsort(1)[:, -10:]] == truth[:, None]).all()
    assert len(set(zip(result.clusters, truth, strict=True))) == len(set(result.clusters)) <= 28


@pytest.mark.parametrize("embedding", [np.ones((5, 8)), np.eye(2), np.eye(3)[[0, 0, 0, 0, 0, 1, 1, 1, 1]]])
def test_copies_and_tiny_sets_can_be_clustered(embedding):
    result = likeness(torch.tensor(embedding))
    assert sorted(result.places) == list(range(len(embedding))) and result.clusters.min() == 0


@pytest.mark.parametrize(("orientation", "size"), [(1, (3001, 1999)), (6, (1999, 3001))])
def test_a_jpeg_that_is_decoded_reduced_keeps_its_whole_size(tmp_path, orientation, size):
    tags = Image.Exif()
    tags[0x0112] = orientation
    Image.new("RGB", (3001, 1999)).save(tmp_path / "a.jpg", exif=tags)
    assert pictures.read_pictures([tmp_path / "a.jpg"], 1, "")[0][tmp_path / "a.jpg"].size == size
