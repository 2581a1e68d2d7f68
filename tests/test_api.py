"""The Python API: what it takes, what it gives, its examples, and what it leaves alone."""

import csv
import doctest
import gc
import inspect
import io
import os
import random
import signal
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import hydra
import numpy as np
import pytest
import torch
from hydra.core.global_hydra import GlobalHydra
from PIL import Image
from support import figcls as command
from support import in_new_process

import figcls
from figcls.data.tables import read_table, write_table
from figcls.engine.predictor import Predictor
from figcls.train import train


@pytest.fixture(scope="module")
def folder(tiny_vit, tmp_path_factory):
    """What the examples speak of: ct.png, gel.png, labels.csv and runs/a."""
    folder, rng, rows = tmp_path_factory.mktemp("examples"), np.random.default_rng(0), []
    for row in range(26):
        label, caption = [("CT", "Axial CT of the chest"), ("gel", "Western blot")][row % 2]
        name = f"{row}.png" if row > 1 else f"{label.lower()}.png"
        pixels = rng.integers(0, 90, (48, 64, 3), np.uint8) + np.uint8([0, 0, 160] if row % 2 else [160, 0, 0])
        Image.fromarray(pixels).save(folder / name)
        rows.append({"image": name, "label": label, "caption": caption})
    write_table(folder / "labels.csv", rows, list(rows[0]))
    train(f"data.path={folder / 'labels.csv'}", f"backbone={tiny_vit}", f"out={folder / 'runs/a'}")
    return folder


@pytest.fixture(scope="module")
def model(folder):
    return figcls.load(folder / "runs/a")


PUBLIC = [figcls.load, figcls.read_image, figcls.register, figcls.features.create, train]
PUBLIC += [Predictor.predict, Predictor.predict_proba, Predictor.embed]


@pytest.mark.parametrize("function", PUBLIC, ids=lambda function: function.__name__)
def test_each_public_function_explains_its_arguments_and_its_example_runs(function, folder, monkeypatch):
    monkeypatch.chdir(folder)
    explained = inspect.getdoc(function).partition("Args:")[2].partition("Example:")[0]
    assert all(name in explained for name in inspect.signature(function).parameters if name != "self")
    example = doctest.DocTestParser().get_doctest(function.__doc__, {"figcls": figcls, "__name__": "e"}, "", "", 0)
    failed, tried = doctest.DocTestRunner().run(example)
    assert tried and not failed


def test_every_form_of_an_image_gives_the_answer_of_its_file(model, folder):
    path = folder / "ct.png"
    array, tensor = np.asarray(Image.open(path)), figcls.read_image(path)
    with path.open("rb") as file:
        forms = [path, str(path), Image.open(path), path.read_bytes(), io.BytesIO(path.read_bytes()), file, array]
        forms += [array / 255, array.astype(int), array.astype(np.float32), array.transpose(2, 0, 1), tensor]
        forms += [(tensor / 255).requires_grad_(), np.dstack([array, np.full((48, 64), 255, np.uint8)])]
        rows = model.embed(forms)
        alone = np.concatenate([model.embed(form) for form in forms])
    assert rows.shape == (len(forms), 96) and np.allclose([rows, alone], rows[0], atol=0.05)
    assert np.abs(model.embed(array[..., ::-1]) - rows[0]).max() > 0.5
    assert len(model.predict(torch.stack([tensor] * 3))) == 3 and len(model.predict(array[..., 0])) == 1


@pytest.mark.parametrize("image", [np.zeros((5, 8, 8)), np.zeros((0, 4)), 7, np.array([["a"]])])
def test_what_is_no_image_is_refused(model, image):
    with pytest.raises(figcls.FigclsError, match="An image is"):
        model.predict(image)


def test_probabilities_agree_with_the_answers_and_bad_figures_keep_their_rows(model, folder, tmp_path):
    images = [folder / "ct.png", b"<html>", folder / "gel.png"]
    answers, table = model.predict(images), model.predict_proba(images)
    assert list(table) == ["CT", "gel"] and table.loc[1].isna().all() and "HTML" in answers["error"][1]
    assert table.dropna().sum(axis=1).tolist() == pytest.approx([1, 1])
    assert table.dropna().max(axis=1).tolist() == pytest.approx(answers["confidence"].dropna().tolist(), abs=1e-4)
    assert np.isnan(model.embed(images)).all(1).tolist() == [False, True, False]
    assert model.predict_proba([]).shape == (0, 2) and not len(model.embed([]))

    assert command("predict", folder / "runs/a", images[0], "--out", tmp_path / "p.csv", "--probabilities") == 0
    [row] = read_table(tmp_path / "p.csv")
    assert [float(row[f"probability_{name}"]) for name in table] == pytest.approx(table.loc[0].tolist(), abs=1e-3)
    assert command("predict", folder / "runs/a", tmp_path / "p.csv", "--out", tmp_path / "again.csv") == 0
    assert "probability_CT" not in read_table(tmp_path / "again.csv")[0]


def test_without_the_cache_nothing_is_kept(folder, tiny_vit, tmp_path, monkeypatch):
    monkeypatch.setenv("FIGCLS_CACHE", str(tmp_path / "cache"))
    data = folder / "labels.csv"
    assert figcls.load(folder / "runs/a", cache=False).predict(folder / "ct.png")["predicted"][0] == "CT"
    assert command("evaluate", folder / "runs/a", data, "--out", tmp_path / "check", "--no-cache") == 0
    train(f"data.path={data}", f"backbone={tiny_vit}", f"out={tmp_path / 'run'}", "cache=false")
    assert not (tmp_path / "cache").exists()


def test_threads_share_a_model(folder):
    model, paths = figcls.load(folder / "runs/a", cache=False), sorted(folder.glob("*.png"))
    expected = model.predict_proba(paths).to_numpy()
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda start: model.predict_proba(paths[start:]).to_numpy(), range(12)))
    assert all(np.allclose(rows, expected[start:], atol=0.01) for start, rows in enumerate(found))


def process_state():
    with ThreadPoolExecutor(1) as pool:
        threads = torch.get_num_threads(), pool.submit(torch.get_num_threads).result()
    chance = torch.get_rng_state().tolist(), random.getstate(), np.random.get_state()[1].tolist()
    handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    others = dict(os.environ), Path.cwd(), csv.field_size_limit(), list(warnings.filters)
    return threads, chance, handlers, others, torch.is_grad_enabled(), GlobalHydra.instance().is_initialized()


def test_a_call_leaves_the_process_as_it_found_it_also_while_it_runs(folder, tiny_resnet, tmp_path):
    settings = "experiment=resnet_pinv", f"backbone={tiny_resnet}", f"data.path={folder / 'labels.csv'}", "cache=false"
    train(*settings, f"out={tmp_path / 'first'}")  # libraries set some variables and filters as they are imported
    figcls.load(tmp_path / "first").predict(folder / "ct.png")
    with hydra.initialize(None, version_base="1.3"):
        before, during, frozen = process_state(), [], gc.get_freeze_count()
        model = figcls.load(train(*settings, f"out={tmp_path / 'run'}").out, cache=False)
        paths = sorted(folder.glob("*.png"))
        with ThreadPoolExecutor(1) as pool:
            job = pool.submit(model.predict, paths * 4)
            while not job.done():
                during.append(process_state()[0])
        assert process_state() == before and set(during) == {before[0]}
        assert gc.get_freeze_count() <= frozen  # it falls as frozen objects are freed


def test_importing_leaves_the_csv_limit_and_the_command_knows_its_version():
    code = "import csv; n = csv.field_size_limit(); import figcls; figcls.load; assert n == csv.field_size_limit()"
    code += "; assert figcls.features.create('googlenet', outputs=2).widths == (1024, 2)"
    assert in_new_process("-c", code).returncode == 0
    assert in_new_process("-m", "figcls", "--version").stdout == f"figcls {figcls.__version__}\n"
    with pytest.raises(figcls.FigclsError, match="among the extractors"):
        figcls.features.create("pca", components=2)
