import os
import shutil
import signal

import pytest
from PIL import Image
from support import in_new_process, read_metrics, train, try_training

from figcls.data.tables import read_table, write_table
from figcls.engine.cache import Cache
from figcls.engine.schedule import FIGURES
from figcls.runtime.runs import run_folder


@pytest.fixture
def pinv(tiny_resnet):
    return "experiment=resnet_pinv", f"backbone={tiny_resnet}"


def colour_folders(root, sizes):
    for hue, (label, size) in enumerate(sizes.items()):
        (root / label).mkdir(parents=True)
        for index in range(size):
            Image.new("HSV", (16, 16), (60 * hue + index, 255, 255)).convert("RGB").save(root / label / f"{index}.png")
    return root


@pytest.mark.parametrize("name", ["Fälle", "run (1)", "lr=1", "a,b", "it's [x]", "${home}", "2024", "back\\"])
def test_paths_work_as_typed(name, drawn, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).mkdir()
    write_table(tmp_path / name / "labels.csv", read_table(drawn)[:16], ["label", "caption"])
    assert try_training("experiment=text_svm", "folds=2", f"data.path=~/{name}/labels.csv", f"out={name}/{name}") == 0
    assert (tmp_path / name / name / "report.html").is_file()


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("data.path=nowhere", "does not exist"),
        ("experiment=resnet", "resnet_pinv"),
        ("data.pth=x", "no setting 'data.pth'"),
        ("figures/", "name=value"),
        ("folds=1", "folds must be greater"),
        ("overwrite=maybe", "a valid boolean"),
        ("data=imageclef2016", "data.path"),
        ("+model.head.degree=3", "Wrong settings for 'svm'"),
        ("model.head.kind=forest", "Nothing is registered as 'forest'"),
        ("model.head.cost=-1", "cost"),
        ("trainer.accelerator=tpu", "Unknown device"),
    ],
)
def test_a_mistake_gets_a_message_and_leaves_nothing(override, message, drawn, tmp_path, capsys):
    data = [] if override.startswith(("data.path", "data=")) else [f"data.path={drawn}"]
    assert try_training("experiment=text_svm", f"out={tmp_path / 'run'}", *data, override) == 1
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_an_earlier_run_is_replaced_only_when_asked_and_keeps_the_users_files(drawn, tmp_path, capsys):
    run, settings = tmp_path / "run", ("experiment=text_svm", f"data.path={drawn}", "folds=2")
    train(run, *settings)
    (run / "labels.csv").write_text("mine")
    before = (run / "config.yaml").read_text()
    assert try_training(f"out={run}", *settings, "seed=1") == 1
    assert "overwrite=true" in capsys.readouterr().err and (run / "config.yaml").read_text() == before
    train(run, *settings, "seed=1", "overwrite=true")
    assert (run / "config.yaml").read_text() != before and (run / "labels.csv").read_text() == "mine"
    assert len(list(run.rglob("events.*"))) == 1
    assert try_training(f"out={drawn.parent}", *settings, "overwrite=true") == 1
    assert "is not a figcls run" in capsys.readouterr().err


def test_two_runs_cannot_write_one_folder(drawn, tmp_path, capsys):
    with run_folder(tmp_path / "run", False, ""):
        assert try_training("experiment=text_svm", f"data.path={drawn}", f"out={tmp_path / 'run'}") == 1
    assert "Another command" in capsys.readouterr().err


def test_bad_files_odd_labels_and_lonely_classes(pinv, tmp_path, capsys):
    data = tmp_path / "data"
    colour_folders(data / "train", {"01": 6, "NA": 6, "single": 1})
    colour_folders(data / "test", {"01": 2, "NA": 2, "new": 1})
    for split in ("train", "test"):
        (data / split / "NA" / "broken.png").write_bytes(b"")
    metrics = train(tmp_path / "run", *pinv, f"data.path={data}")
    assert (metrics["test"]["n"], metrics["test"]["errors"]) == (6, 1)
    assert metrics["test"]["accuracy"] == pytest.approx(4 / 6, abs=1e-3)
    assert len(metrics["left_out"]) == 1 and "broken.png" in (tmp_path / "run/report.html").read_text(encoding="utf-8")
    said = capsys.readouterr().err
    assert "broken.png" in said and "identical" in said and "No training figure has the label new" in said


def test_validation_figures_are_drawn_from_a_given_training_split(pinv, tmp_path):
    colour_folders(tmp_path / "data/train", {"a": 10, "b": 10})
    metrics = train(tmp_path / "run", *pinv, f"data.path={tmp_path / 'data'}", "data.val_share=0.3")
    assert "test" not in metrics and metrics["val"]["n"] + metrics["out_of_fold"]["n"] == 20


def test_a_picture_saved_twice_stays_on_one_side(pinv, tmp_path):
    data = colour_folders(tmp_path / "data", {"a": 20, "b": 20})
    for path in list(data.glob("*/*.png")):
        Image.open(path).save(path.with_suffix(".bmp"))
    train(tmp_path / "run", *pinv, f"data.path={data}")
    sides = {(row["image"][:-4], row["split"]) for row in read_table(tmp_path / "run/predictions.csv")}
    assert len(sides) == 40 and {split for _, split in sides} == {"train", "test"}


def test_unlabelled_rows_keep_their_place_and_guesses_are_never_trained_on(pinv, drawn, tmp_path):
    rows = [row | {"image": str(drawn.parent / row["image"]), "note": "=1+1"} for row in read_table(drawn)]
    for row in rows[::4]:
        row |= {"label": "", "predicted": "guess"}
    write_table(tmp_path / "labels.csv", rows, ["id", "image", "label", "predicted", "note"])
    metrics = train(tmp_path / "run", *pinv, f"data.path={tmp_path / 'labels.csv'}")
    written = read_table(tmp_path / "run/predictions.csv")
    assert metrics["test"]["n"] + metrics["out_of_fold"]["n"] == 36
    assert [(row["id"], row["label"], row["note"]) for row in written] == [(r["id"], r["label"], "=1+1") for r in rows]
    assert all(row["predicted"] not in ("", "guess") for row in written)


def test_one_class_is_refused(pinv, tmp_path, capsys):
    assert try_training(*pinv, f"data.path={colour_folders(tmp_path / 'data', {'a': 4})}", f"out={tmp_path / 'r'}") == 1
    assert "two classes" in capsys.readouterr().err


def test_with_no_data_the_demo_set_is_used_and_called_synthetic(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert try_training("experiment=text_svm", "folds=2") == 0
    assert read_metrics(tmp_path / "runs/text_svm")["synthetic"]
    assert "ynthetic" in capsys.readouterr().out
    assert [path.name for path in tmp_path.iterdir()] == ["runs"]


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_during_extraction_stops_a_whole_multirun(stop, pinv, drawn, tmp_path, monkeypatch):
    monkeypatch.setenv("FIGCLS_CACHE", str(tmp_path / "cache"))
    sent = []
    monkeypatch.setattr(Cache, "put", lambda *_: sent.append(stop) or signal.raise_signal(stop))
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
    code = try_training("-m", *pinv, f"data.path={drawn}", "seed=1,2", f"out={tmp_path / 'runs'}")
    for number, handler in handlers.items():
        signal.signal(number, handler)
    assert code != 0 and len(sent) == 1
    assert not list((tmp_path / "runs").rglob("metrics.json")) and not list((tmp_path / "runs").glob(".*"))


def test_two_processes_give_one_processs_answers(tiny_resnet, drawn, tmp_path):
    shutil.copytree(drawn.parent, tmp_path / "data")
    write_table(tmp_path / "data/odd.csv", read_table(drawn)[:45], ["id", "image", "label", "caption", "group"])
    settings = ["experiment=mixed_decaf", f"backbone={tiny_resnet}", f"data.path={tmp_path / 'data/odd.csv'}"]
    settings += ["working_size=48", "folds=2", "features.bovw.extractor.words=64", "trainer.accelerator=cpu"]
    train(tmp_path / "one", *settings)
    cold = os.environ | {"FIGCLS_CACHE": str(tmp_path / "cache")}
    done = in_new_process(
        "-m", "figcls", "train", *settings, f"out={tmp_path / 'two'}", "trainer=ddp", "trainer.devices=2", env=cold
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("Report:") == 1 and "ightning" not in done.stderr and "GPU" not in done.stderr
    one, two = (
        [(row["id"], row["predicted"]) for row in read_table(tmp_path / run / "predictions.csv")]
        for run in ("one", "two")
    )
    assert one == two and len(two) == 45


@pytest.mark.parametrize(("test_share", "code"), [(0.4, 0), (0, 1)])
def test_the_svms_limit_counts_the_training_split(test_share, code, drawn, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("figcls.learners.svm.MOST_FIGURES", 45)
    data = tmp_path / "captions.csv"
    write_table(data, read_table(drawn), ["label", "caption"])
    settings = "experiment=text_svm", f"data.path={data}", f"data.test_share={test_share}", f"out={tmp_path / 'run'}"
    assert try_training(*settings) == code
    said = capsys.readouterr().err
    assert ("experiment=auto" in said, "Fitting" in said) == (bool(code), not code)


def test_two_processes_extract_each_figure_once_when_one_has_a_step_more(pinv, tmp_path, monkeypatch):
    count = 2 * FIGURES["cpu"] + 1
    for index in range(count):
        (folder := tmp_path / "data" / str(index % 2)).mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (8, 8), (index // 2, index % 2 * 200, 9)).save(folder / f"{index}.png")
    settings = *pinv, "network_size=32", f"data.path={tmp_path / 'data'}", "trainer.accelerator=cpu"
    train(tmp_path / "one", *settings)
    monkeypatch.setenv("FIGCLS_CACHE", str(tmp_path / "cache"))
    done = in_new_process(
        "-m", "figcls", "train", *settings, f"out={tmp_path / 'two'}", "trainer=ddp", "trainer.devices=2"
    )
    assert done.returncode == 0, done.stderr
    one, two = (
        [(r["fingerprint"], r["predicted"]) for r in read_table(tmp_path / n / "predictions.csv")]
        for n in ("one", "two")
    )
    assert one == two and len(set(two)) == len(two) == count
