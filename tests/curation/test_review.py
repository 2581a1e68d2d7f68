"""Which figures a review page shows, and what it holds. test_review_page.py uses the page in a browser."""

import os

import numpy as np
import pytest
import torch
from curation.review_support import make_manifest, mean_colours, page_data, saved_rows
from PIL import Image
from support import figcls

from figcls.curation.review import likeness as likeness_module
from figcls.curation.review import pictures, review
from figcls.curation.review.guesses import Guess, read_guesses
from figcls.curation.review.likeness import likeness
from figcls.data.figure import Figure
from figcls.data.tables import read_table, write_table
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


def test_rows_that_cannot_be_shown_have_their_cause(tmp_path):
    rows = [{}, {"image": "gone.png"}, {"image": "", "error": "broken", "caption": "A"}, {"image": "", "caption": "B"}]
    summary = review([make_manifest(tmp_path, rows)], tmp_path / "r.html")
    assert shown(summary.out) == [0, 3]
    assert (summary.rows, summary.shown) == (4, 2)
    assert "file not found (1, such as f1); broken (1, such as f2)" in str(summary)


def test_a_manifest_without_its_images_names_the_cause(tmp_path):
    with pytest.raises(FigclsError, match=r"gone\.png: file not found"):
        review([make_manifest(tmp_path, [{"image": "gone.png"}])], tmp_path / "r.html")
    assert not (tmp_path / "r.html").exists()


def test_all_figures_are_shown_though_only_some_are_compared(tmp_path, embedded):
    summary = review([make_manifest(tmp_path, [{}] * 19 + [{"label": "gel"}])], tmp_path / "r.html", compare=5)
    figures = page_data(summary.out)["figures"]
    assert len(figures) == 20 and [figure["name"] for figure in figures if figure["cluster"] >= 0] == embedded
    assert len(embedded) == 5 and "f19" in embedded and "--compare 20" in str(summary)


def test_thumbnails_beside_a_large_page_go_with_the_page_that_needs_them(tmp_path, monkeypatch):
    for name in "ab":
        Image.new("RGB", (9, 9), (ord(name), 0, 0)).save(tmp_path / f"{name}.tif")
    monkeypatch.setattr(pictures, "MOST_HELD", 1)
    for _ in range(2):  # they are not taken for figures
        figures = page_data(review([tmp_path], tmp_path / "r.html").out)["figures"]
        assert [Image.open(tmp_path / figure["picture"]).size for figure in figures] == [(9, 9)] * 2
    review([tmp_path / "a.tif"], tmp_path / "r.html")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.tif", "b.tif", "r.html"]


def labelled_copy(manifest, path, changes):
    """As the page saves it."""
    rows = [
        row | {"image": str(manifest.parent / row["image"]), "label": "", "skip": ""} | change
        for row, change in zip(read_table(manifest), changes, strict=True)
    ]
    write_table(path, rows, list(rows[0]))
    return path


def test_by_default_a_collection_keeps_its_one_page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = review([make_manifest(tmp_path / "sorted", [{}] * 3)], tmp_path / "sorted/review.html").out
    assert figcls("review", "sorted", "--sample", 2) == 0
    assert len(shown(page)) == 2 and not (tmp_path / "review.html").exists()


@pytest.mark.parametrize(("sample", "folder"), [(None, "."), (2, "figures"), (2, "Downloads")])
def test_the_first_manifest_takes_in_the_labels_saved_since(tmp_path, monkeypatch, sample, folder):
    monkeypatch.setattr("pathlib.Path.home", lambda: tmp_path)
    manifest = make_manifest(tmp_path / "figures", [{"label": "CT"}, {"label": "CT"}, {}, {}])
    changes = [{"label": "gel", "note": "mine"}, {}, {"skip": "true"}, {"label": "MR"}]
    labelled_copy(manifest, tmp_path / folder / "labels.csv", changes)
    os.utime(manifest, (0, 0))
    summary = review([manifest], tmp_path / "r.html", sample=sample)
    rows = saved_rows(summary.out)
    assert [row["label"] for row in rows] == ["gel", "CT", "", "MR"] and rows[0]["note"] == "mine"
    assert page_data(summary.out)["skipRows"] == [2] and "labels.csv: 3 answers" in str(summary)
    assert page_data(review([manifest], summary.out, labels=None).out)["labels"] == ["CT", "CT", "", ""]


def test_an_older_file_only_fills_gaps_and_never_those_of_a_later_save(tmp_path):
    manifest = make_manifest(tmp_path / "figures", [{"label": "CT"}, {}])
    os.utime(labelled_copy(manifest, tmp_path / "labels.csv", [{"label": "gel"}] * 2), (0, 0))
    assert page_data(review([manifest], tmp_path / "r.html").out)["labels"] == ["CT", "gel"]
    later = labelled_copy(manifest, tmp_path / "labels (1).csv", [{"label": "gel"}, {}])
    assert page_data(review([later], tmp_path / "r.html").out)["labels"] == ["gel", ""]


def test_labels_of_other_figures_are_passed_over_or_refused(tmp_path):
    other = labelled_copy(make_manifest(tmp_path / "other", [{}]), tmp_path / "labels.csv", [{"label": "gel"}])
    manifest = make_manifest(tmp_path / "figures", [{}])
    assert page_data(review([manifest], tmp_path / "r.html").out)["labels"] == [""]
    with pytest.raises(FigclsError, match="has none of these figures"):
        review([manifest], tmp_path / "r.html", labels=other)


def test_a_page_of_suspects_saves_all_rows_of_the_table_that_was_trained_on(tmp_path):
    table = make_manifest(tmp_path / "data", [{"label": "CT"}, {}, {"label": "gel"}, {"label": "MR"}])
    answer = {"split": "train", "predicted": "CT", "confidence": 0.6, "suspicion": 0.5}
    rows = [
        {"id": f"f{i}", "image": f"../data/f{i}.png", "label": name} | answer for i, name in [(2, "gel"), (0, "CT")]
    ]
    suspects = make_manifest(tmp_path / "run", rows, "suspects.csv")
    assert page_data(review([suspects], tmp_path / "r.html").out)["isPart"]
    (tmp_path / "run/config.yaml").write_text(f"data: {{path: {table.parent}}}")
    page = review([suspects], tmp_path / "r.html").out
    assert shown(page) == [0, 2] and not page_data(page)["isPart"]
    assert [(row["label"], row["split"]) for row in saved_rows(page)] == [("CT", ""), ("", ""), ("gel", ""), ("MR", "")]


def test_without_the_network_s_weights_there_is_still_a_page(tmp_path, monkeypatch):
    def offline(figures):
        raise FigclsError("Could not load the weights")

    monkeypatch.setattr("figcls.curation.review.similarity.embed", offline)
    summary = review([make_manifest(tmp_path, [{}] * 3)], tmp_path / "r.html")
    assert shown(summary.out) == [0, 1, 2] and "are off. Could not load the weights" in str(summary)


@pytest.mark.parametrize(("cell", "value"), [("0.5", 0.5), ("0,5", 0.5), ("50 %", 0.5), ("", None), ("nan", None)])
def test_confidence_as_spreadsheets_save_it(cell, value):
    [guess] = read_guesses([Figure("a", columns={"predicted": " CT ", "confidence": cell})], "label")
    assert guess == Guess("CT", value)


def test_guesses_about_another_column_are_left_out():
    figures = [Figure("a", label="axial", columns={"predicted": "CT"})]
    assert read_guesses(figures, "plane") == [Guess()]
    assert read_guesses(figures, "label") == [Guess("CT")]


def test_a_sample_reads_its_own_images_only(tmp_path, monkeypatch, embedded):
    opened, open_plain = [], pictures.open_plain
    monkeypatch.setattr(pictures, "open_plain", lambda path, *_: opened.append(path.stem) or open_plain(path))
    manifest = make_manifest(tmp_path, [{"predicted": "gel", "confidence": 0.4, "unfamiliar": "true"}] * 40)
    page = review([manifest], tmp_path / "r.html", sample=7).out
    rows = shown(page)
    assert sorted(opened) == sorted(f"f{row}" for row in rows) and len(set(rows)) == 7 and not embedded
    assert shown(review([manifest], page, sample=7).out) == rows
    assert set(shown(review([manifest], page, sample=7, seed=1).out)) != set(rows)


def test_later_rounds_cannot_add_picked_figures_to_the_test_split(tmp_path):
    rows = [{"group": "a", "label": "gel", "split": "test"}, {"group": "a"}, {"group": "b"}, {"split": "test"}, {}]
    summary = review([make_manifest(tmp_path, rows)], tmp_path / "r.html")
    assert [(f["row"], f["test"]) for f in page_data(summary.out)["figures"]] == [
        (0, True),
        (2, False),
        (3, True),
        (4, False),
    ]
    assert "would add it to the test split of its group (1, such as f1)" in str(summary)


def test_a_parent_is_held_once_with_each_panel_s_box(tmp_path):
    (tmp_path / "parents").mkdir()
    Image.new("RGB", (800, 400)).save(tmp_path / "parents/whole.png")
    boxes = [dict(x0=x, y0=100, x1=x + 400, y1=400, parent="parents/whole.png") for x in (0, 400)]  # noqa: C408
    data = page_data(review([make_manifest(tmp_path, [*boxes, {"parent": "gone.png"}])], tmp_path / "r.html").out)
    assert [figure.get("box") for figure in data["figures"]] == [[0, 100, 400, 400], [400, 100, 800, 400], None]
    assert [parent["original"] for parent in data["parents"].values()] == ["parents/whole.png"]


def test_a_file_that_browsers_show_differently_is_not_linked(tmp_path):
    Image.fromarray(np.arange(250_000, dtype=np.uint32).reshape(500, 500).astype(np.uint16) % 4096).save(
        tmp_path / "a.png"
    )
    Image.new("RGB", (500, 500)).save(tmp_path / "b.tif")
    data = page_data(review([tmp_path], tmp_path / "r.html").out)
    assert [figure["original"] for figure in data["figures"]] == [None, None]


@pytest.mark.parametrize("in_tree", [200, 100])
def test_short_vectors_keep_neighbours_and_clusters_are_pure(monkeypatch, in_tree):
    monkeypatch.setattr(likeness_module, "MOST_IN_TREE", in_tree)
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
    assert pictures.read_pictures([tmp_path / "a.jpg"], tmp_path / "r.html", 1, "")[0][tmp_path / "a.jpg"].size == size


def test_a_saved_label_passes_to_the_matching_panel_of_a_new_cut(tmp_path):
    def table(name, *panels):
        rows = [
            {
                "id": f"fig-{(box := '_'.join(map(str, corners)))}",
                "image": f"{box}.png",
                "label": label,
                "parent": "p.png",
            }
            | dict(zip(("x0", "y0", "x1", "y1"), corners, strict=True))
            for corners, label in panels
        ]
        for row in rows:
            Image.new("RGB", (20, 20)).save(tmp_path / row["image"])
        write_table(tmp_path / name, rows, list(rows[0]))

    Image.new("RGB", (300, 100)).save(tmp_path / "p.png")
    table("labels.csv", ((0, 4, 104, 100), "CT"), ((104, 0, 300, 100), "MR"))
    table("manifest.csv", *(((x, 0, x + 100, 100), "") for x in (0, 100, 200)))
    review([tmp_path / "manifest.csv"], page := tmp_path / "review.html")
    found = [(row["x0"], row["y0"], row["label"]) for row in saved_rows(page)]
    assert found == [("0", "0", "CT"), ("100", "0", ""), ("200", "0", ""), ("104", "0", "MR")]
