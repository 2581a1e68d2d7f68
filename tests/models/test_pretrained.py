"""The shipped model, and the way in which it is made. These tests download its two networks."""

import json
import shutil
import socket

import pandas
import pytest
import torch
from PIL import Image
from support import figcls as command
from support import read_metrics, train

import figcls
from figcls.data.drawn import drawn_examples
from figcls.data.figure import Figure
from figcls.data.images.reader import open_image
from figcls.data.sources import read_figures
from figcls.data.tables import read_table, write_table
from figcls.data.taxonomy import CLASS_NAMES
from figcls.engine.cache import Cache
from figcls.engine.predictor import Predictor
from figcls.errors import FigclsError
from figcls.models import pretrained, storage
from figcls.runtime.runs import SHIPPED


@pytest.fixture(scope="module")
def model():
    return figcls.load("pretrained", "cpu")


def test_the_package_holds_a_card_and_little_else():
    assert sum(path.stat().st_size for path in SHIPPED.parent.rglob("*")) < 20e6
    card = (SHIPPED / "README.md").read_text("utf-8")
    assert all(code in card for code in CLASS_NAMES) and len((SHIPPED / "articles.txt").read_text().split()) > 500


def test_it_knows_the_30_classes_in_drawings_that_it_never_saw(model, drawn):
    figures = [figure for figure in read_figures(drawn) if figure.label in ("GFIG", "GFLO", "GTAB")]
    answers = model.predict([figure.image for figure in figures])
    assert model.classes == sorted(CLASS_NAMES) and {"unfamiliar", "doubtful_cut"} < set(answers)
    assert (answers["predicted"] == [figure.label for figure in figures]).mean() > 0.7


def test_it_classifies_real_figures_of_other_sources(model, shared):
    figures = read_figures(shared / "data/modalities/train")[::20]
    answers = model.predict([figure.image for figure in figures])
    assert (answers["predicted"] == [figure.label for figure in figures]).mean() > 0.85
    assert answers["doubtful_cut"].mean() < 0.1


def test_a_blank_strip_is_a_doubtful_cut_and_a_drawn_ecg_is_not(model):
    answers = model.predict([Image.new("RGB", (40, 300), "white"), drawn_examples(2)[2].image])
    assert answers["doubtful_cut"].tolist() == [True, False] and answers["predicted"][1] == "DSEC"


def test_neighbours_do_not_change_an_answer_and_only_doubtful_figures_reach_siglip(drawn):
    figures, seen, model = read_figures(drawn)[::3], [], figcls.load("pretrained", "cpu", cache=False)
    pictures = [open_image(figure.image).resize((200, 200)) for figure in figures]
    figures += [Figure("blend", Image.blend(*pair, 0.5)) for pair in zip(pictures[:8:2], pictures[8::2], strict=True)]
    siglip = model.second.calls["siglip"]
    model.second.calls["siglip"] = lambda images: seen.append(len(images)) or siglip(images)
    together = model.predict_proba([f.image for f in figures], [f.caption for f in figures])
    assert 0 < sum(seen) < len(figures)
    alone = pandas.concat([model.predict_proba(f.image, f.caption) for f in figures])
    assert together.to_numpy() == pytest.approx(alone.to_numpy(), abs=0.02)


def test_once_it_has_loaded_it_needs_no_network(model, monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("it went online"))
    assert figcls.load("pretrained", "cpu").classes == model.classes


def test_a_folder_of_that_name_is_reached_by_its_path(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(SHIPPED, "pretrained")
    Image.new("RGB", (9, 9)).save("a.png")
    assert command("predict", "./pretrained", "a.png") == 1 and "weights from elsewhere" in capsys.readouterr().err


def test_evaluate_knows_the_articles_that_it_learned_from(drawn, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    known = (SHIPPED / "articles.txt").read_text().split()[0]
    rows = [
        {"image": f.image, "label": f.label, "group": known if i < 2 else i}
        for i, f in enumerate(read_figures(drawn)[:6])
    ]
    write_table("labels.csv", rows, list(rows[0]))
    assert command("evaluate", "pretrained", "labels.csv") == 0
    metrics = read_metrics(tmp_path / "pretrained-evaluation")
    assert metrics["test"]["n"] == 6 and metrics["test_unrelated"]["n"] == 4


def test_a_run_of_the_experiment_can_be_shipped(drawn, tmp_path, monkeypatch):
    rows = [row | {"image": drawn.parent / row["image"], "split": "train"} for row in read_table(drawn)[:16]]
    for number in range(6):
        Image.new("RGB", (20 + number, 200), (255, 255 - 9 * number, 255)).save(image := tmp_path / f"{number}.png")
        rows.append({"image": image, "label": "NONE", "group": number, "split": "train" if number else "test"})
    rows.append({"image": drawn.parent / read_table(drawn)[-1]["image"], "label": "GFIG", "split": "test"})
    write_table(tmp_path / "data.csv", rows, ["image", "label", "caption", "group", "split"])
    metrics = train(
        run := tmp_path / "run", "experiment=pretrained", f"data.path={tmp_path / 'data.csv'}", "data.drawn=2"
    )
    assert metrics["out_of_fold"]["n"] == 16 and metrics["test"]["n"] == 1
    assert metrics["analyses"]["doubtful_cut"]["rows"][0] == {"pictures": "badly cut", "count": 1, "flagged": 1}

    pretrained.ship(run, shipped := tmp_path / "shipped")
    monkeypatch.setattr(storage, "SHIPPED", shipped)
    assert (shipped / "weights.safetensors").stat().st_size < 1e6
    assert set((shipped / "articles.txt").read_text().split()) == {
        str(row["group"]) for row in rows[:-1] if row["split"] == "train"
    }
    models = [storage.load(path) for path in (run, shipped)]
    for name in ("tokens", "siglip"):
        models[1].features.extractors[name].precision = "bfloat16"  # as the run has it
    whole, slim = (Predictor(model).predict_proba([row["image"] for row in rows]) for model in models)
    assert "GMAT" in slim and "NONE" not in slim and slim.to_numpy() == pytest.approx(whole.to_numpy(), abs=0.02)


def test_a_network_of_ones_own_cannot_be_shipped(drawn, tiny_vit, tmp_path):
    train(tmp_path / "run", f"data.path={drawn}", f"backbone={tiny_vit}", "features.meaning=null")
    assert "siglip" not in json.loads((tmp_path / "run/model/model.json").read_bytes())["features"]["blocks"]
    with pytest.raises(FigclsError, match="cannot be shipped"):
        pretrained.ship(tmp_path / "run", tmp_path / "shipped")


@pytest.mark.gpu
def test_it_answers_alike_on_a_gpu(model, drawn):
    images = [figure.image for figure in read_figures(drawn)]
    same = figcls.load("pretrained", "cuda").predict(images)["predicted"] == model.predict(images)["predicted"]
    assert torch.tensor(same.mean()) > 0.9


def test_once_its_networks_are_converted_they_are_not_built_and_the_answers_stay(drawn):
    images = [figure.image for figure in read_figures(drawn)[:8]]
    built = Predictor(storage.load("pretrained"), Cache(False))
    first = built.predict_proba(images)
    figcls.load("pretrained", "cpu")
    again = figcls.load("pretrained", "cpu", cache=False)
    assert first.equals(again.predict_proba(images))
    assert not any(again.model.features.extractors[name]._built for name in ("tokens", "siglip"))
