import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress

import pytest
import torch
from PIL import Image
from support import figcls as command
from support import in_new_process, read_metrics, train

import figcls
from figcls.data.tables import read_table, write_table
from figcls.engine import batches, engine, schedule
from figcls.features.sprite import Sprite


@pytest.fixture(scope="module")
def run(drawn, tiny_resnet, tmp_path_factory):
    weights = shutil.copytree(tiny_resnet, tmp_path_factory.mktemp("weights") / "resnet")
    out = tmp_path_factory.mktemp("runs") / "run"
    train(out, "experiment=resnet_pinv", f"backbone={weights}", f"data.path={drawn}")
    shutil.rmtree(weights)  # a model needs nothing outside its folder
    return out


def answers(path):
    return [(row["id"], row["predicted"]) for row in read_table(path)]


def test_a_new_offline_process_repeats_the_runs_answers_without_lightning(run, drawn, tmp_path):
    environment = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path), "FIGCLS_CACHE": str(tmp_path)}
    done = in_new_process(
        "-X", "importtime", "-m", "figcls", "predict", run, drawn, "--out", tmp_path / "p.csv", env=environment
    )
    assert done.returncode == 0
    assert answers(tmp_path / "p.csv") == answers(run / "predictions.csv")
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "timm" in imported and not imported & {"lightning", "hydra", "sklearn", "matplotlib", "kornia"}


def test_help_and_a_mistyped_path_do_not_wait_for_torch(run):
    mistyped = ["predict", run, "nowhere"], ["train", "data.path=nowhere"], ["compare", "nowhere"]
    for arguments in (["--help"], *mistyped, ["export", "nowhere", "--out", "set"]):
        done = in_new_process("-X", "importtime", "-m", "figcls", *arguments)
        assert done.returncode == (arguments != ["--help"]) and "Traceback" not in done.stderr
        assert "torch" not in {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_a_bad_file_gets_its_row_and_is_counted(run, drawn, tmp_path, capsys):
    for name in ("a.jpg", "c.jpg"):
        shutil.copy(drawn.parent / "images/figure-001.jpg", tmp_path / name)
    (tmp_path / "b.jpg").write_bytes((tmp_path / "a.jpg").read_bytes()[:900])
    assert command("predict", run, tmp_path, "--out", tmp_path / "out/p.csv") == 0
    a, b, c = read_table(tmp_path / "out/p.csv")
    assert a["predicted"] == c["predicted"] == answers(run / "predictions.csv")[0][1] and a["label"] == ""
    assert (b["predicted"], b["confidence"], b["image"]) == ("", "", "../b.jpg") and "b.jpg" in b["error"]
    assert "1 could not be read" in capsys.readouterr().err


def test_only_bad_files(run, tmp_path):
    (tmp_path / "empty.png").touch()
    assert "empty" in figcls.load(run).predict(tmp_path / "empty.png")["error"][0]


def test_without_out_the_answers_are_printed(run, drawn, capsys):
    assert command("predict", run, drawn.parent / "images/figure-001.jpg") == 0
    assert capsys.readouterr().out.split("\t")[:2] == ["figure-001.jpg", answers(run / "predictions.csv")[0][1]]


def test_the_python_api_takes_paths_and_pictures(run, drawn):
    model, path = figcls.load(run), drawn.parent / "images/figure-002.jpg"
    table = model.predict([str(path), Image.open(path), "missing.png"], captions=["A gel", None, float("nan")])
    assert table["predicted"][:2].tolist() == [answers(run / "predictions.csv")[1][1]] * 2
    assert table["error"].notna().tolist() == [False, False, True]
    assert model.predict([]).empty
    with pytest.raises(figcls.FigclsError, match="2 images, 1 captions"):
        model.predict([path, path], captions=["A gel"])


def cached_rows(cache):
    with suppress(StopIteration, sqlite3.Error), closing(sqlite3.connect(next(cache.glob("*/*.sqlite")))) as database:
        return database.execute("SELECT count(*) FROM rows").fetchone()[0]
    return 0


def test_a_killed_job_leaves_no_result_and_carries_on_to_the_same_file(run, tmp_path, monkeypatch):
    (tmp_path / "data").mkdir()
    for index in range(400):
        Image.new("RGB", (8, 8), (index % 200, index // 2, 9)).save(tmp_path / f"data/{index}.png")
    monkeypatch.setenv("FIGCLS_CACHE", str(tmp_path / "cache"))
    arguments = ["predict", str(run), str(tmp_path / "data"), "--out", str(tmp_path / "out/killed.csv")]
    job = subprocess.Popen([sys.executable, "-m", "figcls", *arguments])
    while job.poll() is None and not cached_rows(tmp_path / "cache"):
        time.sleep(0.01)
    job.kill()
    assert job.wait() == -signal.SIGKILL
    assert 0 < cached_rows(tmp_path / "cache") < 400 and not (tmp_path / "out/killed.csv").exists()
    assert command(*arguments) == 0
    monkeypatch.setenv("FIGCLS_CACHE", str(tmp_path / "other cache"))
    assert command(*arguments[:-1], tmp_path / "out/unbroken.csv") == 0
    assert (tmp_path / "out/killed.csv").read_bytes() == (tmp_path / "out/unbroken.csv").read_bytes()
    assert len(list((tmp_path / "out").iterdir())) == 2


def test_a_full_disk_is_a_message_and_no_file(run, drawn, tmp_path):
    resource = pytest.importorskip("resource")

    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))

    done = in_new_process("-B", "-m", "figcls", "predict", run, drawn, "--out", tmp_path / "p.csv", preexec_fn=limit)
    assert done.returncode == 1 and "Error" in done.stderr and "Traceback" not in done.stderr
    assert not list(tmp_path.iterdir())


def test_evaluate_repeats_the_runs_test_scores_and_compare_accepts_both(run, tmp_path, capsys):
    assert command("evaluate", run, run / "predictions.csv", "--out", tmp_path / "check") == 0
    assert read_metrics(tmp_path / "check")["test"] == read_metrics(run)["test"]
    assert not (tmp_path / "check/model").exists() and (tmp_path / "check/report.html").is_file()
    assert command("compare", run, tmp_path / "check", "--out", tmp_path / "comparison.html") == 0
    assert command("evaluate", run, run / "predictions.csv", "--out", run, "--overwrite") == 1
    assert "holds a trained model" in capsys.readouterr().err


def test_evaluate_matches_labels_by_name_and_notices_training_figures(run, tmp_path, capsys):
    rows = [row for row in read_table(run / "predictions.csv") if row["predicted"] == "GTAB"]
    write_table(
        tmp_path / "set.csv",
        [{"image": run / row["image"], "kind": "GTAB", "label": "x"} for row in rows],
        ["image", "kind", "label"],
    )
    assert command("evaluate", run, tmp_path / "set.csv", "--out", tmp_path / "wrong") == 1
    assert "--label" in capsys.readouterr().err
    assert command("evaluate", run, tmp_path / "set.csv", "--out", tmp_path / "right", "--label", "kind") == 0
    assert read_metrics(tmp_path / "right")["test"]["accuracy"] == 1
    assert "was trained on" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda saved: saved.update(format=99), "newer figcls"),
        (lambda saved: saved["classifier"].update(kind="os.system"), "Nothing is registered"),
        (lambda saved: saved["classifier"].update(_target_="os.system"), "Wrong settings"),
        (lambda saved: saved["features"]["blocks"]["logits"]["extractor"].update(name="hf-hub:a/b"), "neither a timm"),
        (lambda saved: saved["features"]["blocks"]["logits"]["extractor"].pop("pretrained"), "from elsewhere"),
        (lambda saved: saved.pop("classes"), "damaged"),
    ],
)
def test_a_model_file_builds_only_registered_parts(change, message, run, tmp_path):
    folder = shutil.copytree(run / "model", tmp_path / "model")
    saved = json.loads((folder / "model.json").read_bytes())
    change(saved)
    (folder / "model.json").write_text(json.dumps(saved))
    with pytest.raises(figcls.FigclsError, match=message):
        figcls.load(folder)


def test_evaluate_decodes_each_image_once_for_its_answer_and_fingerprint(run, drawn, tmp_path, monkeypatch):
    decoded, open_views = [], batches.open_views
    monkeypatch.setenv("FIGCLS_CACHE", str(tmp_path / "empty"))
    monkeypatch.setattr(batches, "open_views", lambda *given: decoded.append(given[1]) or open_views(*given))
    monkeypatch.setattr(engine, "CHUNK", 20)
    monkeypatch.setitem(schedule.FIGURES, "cpu", 3)
    assert command("evaluate", run, run / "predictions.csv", "--out", tmp_path / "check") == 0
    assert [len(views) for views in decoded if views != {Sprite.view}] == [2] * 48
    for column in ("predicted", "fingerprint"):
        found, expected = (
            [row[column] for row in read_table(f / "predictions.csv")] for f in (tmp_path / "check", run)
        )
        assert found == expected


def test_to_a_text_model_an_unreadable_image_is_no_error(drawn, tmp_path):
    train(tmp_path / "run", "experiment=text_svm", f"data.path={drawn}")
    write_table(tmp_path / "set.csv", read_table(drawn), ["image", "label", "caption"])  # its paths lead nowhere
    assert command("evaluate", tmp_path / "run", tmp_path / "set.csv", "--out", tmp_path / "check") == 0
    assert (read_metrics(tmp_path / "check")["test"]["n"], read_metrics(tmp_path / "check")["test"]["errors"]) == (
        48,
        0,
    )


def test_chunks_keep_their_order(run, drawn, tmp_path, monkeypatch):
    monkeypatch.setattr(engine, "CHUNK", 5)
    monkeypatch.setitem(schedule.FIGURES, "cpu", 3)
    monkeypatch.setenv("FIGCLS_CACHE", str(tmp_path / "empty"))
    threads = torch.get_num_threads()
    assert command("predict", run, drawn, "--out", tmp_path / "p.csv") == 0
    assert answers(tmp_path / "p.csv") == answers(run / "predictions.csv") and torch.get_num_threads() == threads
