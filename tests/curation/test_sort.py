"""`figcls sort`, and the corrections that follow it."""

import json
import shutil

import pytest
from curation.review_support import page_data
from PIL import Image
from support import figcls, train, try_training

from figcls import load
from figcls.curation.sort import sort
from figcls.data.demo import draw_demo
from figcls.data.sources import read_figures
from figcls.data.tables import read_table, write_table
from figcls.engine.predictor import Predictor


@pytest.fixture(scope="module")
def run(drawn, tiny_vit, tmp_path_factory):
    train(
        out := tmp_path_factory.mktemp("own") / "run",
        f"data.path={drawn}",
        f"backbone={tiny_vit}",
        "features.meaning=null",
    )
    return out


@pytest.fixture(scope="module")
def pictures(tmp_path_factory):
    folder = draw_demo(tmp_path_factory.mktemp("pictures"), per_class=3, seed=1).parent / "images"
    (folder / "broken.png").write_bytes(b"no picture")
    return folder


@pytest.fixture
def manifest(run, pictures, tmp_path):
    return sort([pictures], tmp_path / "sorted", run).extracted.manifest


def edited(manifest, change, name=None):
    rows = read_table(manifest)
    rows = [row | change(index, row) for index, row in enumerate(rows)]
    write_table(path := manifest.with_name(name or manifest.name), rows, list(rows[0]))
    return path


def test_real_articles_become_classified_panels(shared, tmp_path, capsys):
    assert figcls("sort", shared / "data/articles/plosone-0091296", "--out", tmp_path) == 0
    rows = [row for row in read_table(tmp_path / "manifest.csv") if row["image"]]
    assert rows and all(row["predicted"] and row["caption"] and row["sorted_by"] == "pretrained" for row in rows)
    assert not any(row["label"] for row in rows) and {row["doubtful_cut"] for row in rows} <= {"True", "False"}
    assert "GFIG statistical figures" in capsys.readouterr().out and page_data(tmp_path / "review.html")["overview"]


def test_the_answers_are_those_of_predict_and_a_bad_file_keeps_its_cause(manifest, run):
    (broken, *rows), figures = read_table(manifest), read_figures(manifest)[1:]
    assert "broken.png" in broken["error"] and not broken["predicted"]
    assert [row["predicted"] for row in rows] == load(run).predict([f.image for f in figures])["predicted"].tolist()
    assert len(page_data(manifest.with_name("review.html"))["figures"]) == len(rows)


@pytest.mark.parametrize("step", ["figcls.engine.predictor.Predictor.stream", "figcls.curation.sort.review"])
def test_an_interrupted_sort_carries_on(step, manifest, run, pictures, tmp_path, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    arguments = "sort", pictures, "--out", tmp_path / "again", "--model", run
    with monkeypatch.context() as patch:
        patch.setattr(step, interrupt)
        assert figcls(*arguments) == 130
    assert figcls(*arguments) == 0 and (tmp_path / "again/manifest.csv").read_bytes() == manifest.read_bytes()
    assert (tmp_path / "again/review.html").exists() and not (tmp_path / "again/.unfinished").exists()
    assert figcls(*arguments) == 1


def test_sorting_again_keeps_what_was_typed_even_meanwhile_and_no_old_answer(manifest, run, pictures, monkeypatch):
    before, stream = read_table(manifest), Predictor.stream
    edited(manifest, lambda i, row: {"label": "mine" * (i == 1), "predicted": "stale", "note": "seen" * (i == 2)})

    def typing(*arguments):
        edited(manifest, lambda i, row: {"label": "late"} if i == 3 else {})
        return stream(*arguments)

    monkeypatch.setattr(Predictor, "stream", typing)
    sort([pictures], manifest.parent, run, overwrite=True)
    rows = read_table(manifest)
    assert [row["label"] for row in rows[:5]] == ["", "mine", "", "late", ""] and rows[2]["note"] == "seen"
    assert [row["predicted"] for row in rows] == [row["predicted"] for row in before]
    assert figcls("extract", pictures / "figure-001.jpg", "--out", manifest.parent, "--overwrite") == 0
    assert {"predicted", "sorted_by"}.isdisjoint((rows := read_table(manifest))[0]) and len(rows) < 8


def test_mistakes_are_named_and_write_nothing(run, pictures, tmp_path, capsys):
    out = tmp_path / "out"
    assert figcls("sort", pictures, "--out", out, "--model", "nowhere") == 1 and "no run at" in capsys.readouterr().err
    assert figcls("sort", "nowhere", "--out", out) == 1 and not out.exists()
    assert figcls("sort", pictures / "broken.png", "--out", out, "--model", run) == 1
    assert "Nothing could be classified" in capsys.readouterr().err
    (tmp_path / "review.html").write_text("mine")
    assert figcls("sort", pictures, "--out", tmp_path, "--model", run, "--overwrite") == 1
    assert (tmp_path / "review.html").read_text() == "mine"


def test_one_correction_is_learned_and_the_other_classes_are_kept(manifest, run, drawn, tmp_path):
    answers = [row["predicted"] for row in read_table(manifest)]
    other = next(name for name in load(run).classes if name != answers[1])
    labels = edited(manifest, lambda i, row: {"label": other.lower() * (i == 1)}, "labels.csv")
    metrics = train(tmp_path / "corrected", f"data.path={labels}")
    assert "out_of_fold" not in metrics and load(tmp_path / "corrected").classes == load(run).classes
    assert read_table(tmp_path / "corrected/predictions.csv")[1]["predicted"] == other

    images = [figure.image for figure in read_figures(drawn)]
    old, new = (load(path).predict(images)["predicted"] for path in (run, tmp_path / "corrected"))
    assert (old == new)[old != answers[1]].all()


def test_a_new_class_joins_the_old_ones_and_lasts_through_another_round(manifest, run, pictures, tmp_path):
    labels = edited(manifest, lambda i, row: {"label": "odd" * (i == 1)}, "labels.csv")
    train(first := tmp_path / "first", f"data.path={labels}")
    again = sort([pictures], tmp_path / "again", first).extracted.manifest
    edited(again, lambda i, row: {"label": "rare" * (i == 5)})
    train(second := tmp_path / "second", f"data.path={again}")
    shutil.rmtree(first)
    model = load(second)
    assert model.classes == [*load(run).classes, "odd", "rare"]
    answers = model.predict([figure.image for figure in read_figures(again)[1:6]])
    assert answers["predicted"][[0, 4]].tolist() == ["odd", "rare"] and not answers["unfamiliar"][[0, 4]].any()


def test_a_base_that_knows_no_more_than_the_labels_is_passed_over(manifest, run, tmp_path):
    labels = edited(manifest, lambda i, row: {"label": "typo" * (i == 1)}, "labels.csv")
    train(first := tmp_path / "first", f"data.path={labels}")
    edited(labels, lambda i, row: {"label": "odd" * (i == 1), "sorted_by": first})
    train(tmp_path / "second", f"data.path={labels}")
    assert load(tmp_path / "second").classes == [*load(run).classes, "odd"]


def test_a_test_figure_that_the_base_learned_from_is_scored_apart(run, drawn, pictures, tmp_path):
    seen = next(row for row in read_table(run / "predictions.csv") if row["split"] == "train")
    images = [run / seen["image"], *sorted(pictures.glob("*.jpg"))[:3]]
    rows = [{"image": image, "label": "GFIG", "split": "test" if i < 3 else "train"} for i, image in enumerate(images)]
    write_table(tmp_path / "labels.csv", rows, list(rows[0]))
    metrics = train(tmp_path / "run", f"data.path={tmp_path / 'labels.csv'}", f"base={run}")
    assert (metrics["test"]["n"], metrics["test_unrelated"]["n"]) == (3, 2)


def test_a_model_of_ones_own_kind_starts_from_nothing(manifest, run, tiny_vit, tmp_path, capsys):
    labels = edited(manifest, lambda i, row: {"label": "ab"[i % 2]}, "labels.csv")
    train(tmp_path / "own", f"data.path={labels}", f"backbone={tiny_vit}")
    assert load(tmp_path / "own").classes == ["a", "b"]
    assert try_training(f"data.path={labels}", f"base={run}", f"backbone={tiny_vit}", f"out={tmp_path / 'no'}") == 1
    assert "backbone has no effect beside base=" in capsys.readouterr().err
    edited(labels, lambda i, row: {"sorted_by": tmp_path / "moved"})
    assert try_training(f"data.path={labels}", f"out={tmp_path / 'no'}") == 1 and "base=null" in capsys.readouterr().err


def test_corrections_of_pretrained_take_class_names_and_load_without_its_networks(tmp_path, monkeypatch):
    Image.radial_gradient("L").save(image := tmp_path / "a.png")
    manifest = edited(sort([image], tmp_path / "sorted").extracted.manifest, lambda *_: {"label": "Endoscopy"})
    train(tmp_path / "run", f"data.path={manifest}")
    monkeypatch.setenv("FIGCLS_NETWORKS", str(tmp_path / "none"))
    model = load(tmp_path / "run")
    assert len(model.classes) == 30 and model.predict(image)["predicted"][0] == "DVEN"
    assert not (tmp_path / "none").exists() and "doubtful_cut" in model.predict(image)
    assert json.loads((tmp_path / "run/model/model.json").read_bytes())["about"]["base"] == "pretrained"


def test_a_page_gets_a_part_of_a_manifest_that_is_too_long_for_it(manifest, run, pictures, tmp_path, monkeypatch):
    monkeypatch.setattr("figcls.curation.sort.MOST_ON_A_PAGE", 10)
    summary = sort([pictures], tmp_path / "part", run)
    assert summary.extracted.manifest.read_bytes() == manifest.read_bytes() and "one row in" in str(summary)
    assert 5 < len(page_data(summary.page)["figures"]) <= 10 < summary.counts.total()
