"""Scores that no leak has raised, and no answer from nothing, through the commands."""

import json
import os
import shutil
import signal
import sqlite3
import sys
from contextlib import closing

import numpy as np
import pytest
from PIL import Image
from support import figcls, in_new_process, read_metrics, train, try_training

from figcls.data.tables import read_table, write_table
from figcls.training.gradient.module import NetworkTraining


def draw_patients(root, patients, slices):
    """Each patient's slices are alike, and nothing in them shows her class."""
    for patient in patients:
        own = np.random.default_rng(patient).uniform(0, 200, (4, 4, 3)).repeat(8, 0).repeat(8, 1)
        (folder := root / "ab"[patient % 2] / f"patient{patient}").mkdir(parents=True, exist_ok=True)
        for number in slices:
            pixels = own.copy()
            pixels[4 * number : 4 * number + 4, 8:16] = 255
            Image.fromarray(pixels.astype(np.uint8)).save(folder / f"{number}.png")
    return root


@pytest.fixture(scope="module")
def pinv(tiny_resnet):
    return "experiment=resnet_pinv", f"backbone={tiny_resnet}", "network_size=32", "precision=float32"


@pytest.fixture(scope="module")
def run(pinv, tmp_path_factory):
    root = tmp_path_factory.mktemp("patients")
    train(root / "run", *pinv, f"data.path={draw_patients(root / 'data', range(30), range(4))}", "data.test_share=0")
    return root / "run"


def test_a_folder_for_each_patient_does_not_leak(run, pinv, tmp_path, capsys):
    assert read_metrics(run)["grouping"] == "Grouped by folder: 120 figures in 30 groups."
    leaked = train(tmp_path / "run", *pinv, f"data.path={run.parent / 'data'}", "data.group=none")
    assert "Grouped by nothing" in capsys.readouterr().err
    assert read_metrics(run)["out_of_fold"]["accuracy"] < 0.7 < 0.85 < leaked["out_of_fold"]["accuracy"]


def test_evaluate_scores_new_patients_apart(run, tmp_path, capsys):
    data = draw_patients(tmp_path / "data", range(26, 32), range(5, 7))
    Image.open(run.parent / "data/a/patient0/0.png").resize((48, 48)).save(data / "a/copy.jpg", quality=95)
    assert figcls("evaluate", run, data, "--out", tmp_path / "check") == 0
    metrics = read_metrics(tmp_path / "check")
    assert (metrics["test"]["n"], metrics["test_unrelated"]["n"]) == (13, 4)
    assert "of 9 of the 13 test figures" in capsys.readouterr().out

    model = shutil.copytree(run / "model", tmp_path / "moved/model")
    assert b"patient" not in b"".join(path.read_bytes() for path in model.iterdir())
    assert figcls("evaluate", model, data, "--out", tmp_path / "blind") == 0
    assert "Could not check" in read_metrics(tmp_path / "blind")["notes"][0]


def test_a_given_split_that_parts_patients_is_also_scored_without_them(pinv, tmp_path):
    draw_patients(tmp_path / "data/train", range(10), range(2))
    draw_patients(tmp_path / "data/test", range(8, 12), [3])
    assert train(tmp_path / "run", *pinv, f"data.path={tmp_path / 'data'}")["test_unrelated"]["n"] == 2


def test_a_class_of_one_group_among_many_figures_is_predicted(drawn, tiny_vit, tmp_path):
    rng, rows = np.random.default_rng(0), []
    for row in range(103):
        rare = row >= 100
        Image.fromarray(rng.integers(0, [250, 40, 40] if rare else 250, (6, 6, 3), np.uint8)).save(
            tmp_path / f"{row}.png"
        )
        rows.append({"image": f"{row}.png", "label": "rare" if rare else "common", "group": "one" if rare else row})
    write_table(tmp_path / "labels.csv", [*rows[:-1], {"image": "102.png"}], list(rows[0]))
    train(tmp_path / "run", f"backbone={tiny_vit}", f"data.path={tmp_path / 'labels.csv'}")
    answers = [row["predicted"] for row in read_table(tmp_path / "run/predictions.csv")]
    assert answers[100:] == ["rare"] * 3 and answers.count("rare") <= 5


def test_article_folders_are_no_labels_and_the_users_columns_are_kept(run, tmp_path):
    for folder in ("PMC100", "A"):
        shutil.copytree(run.parent / "data/a/patient0", tmp_path / "data" / folder)
    assert figcls("predict", run, tmp_path / "data", "--out", tmp_path / "p.csv") == 0
    assert [row["label"] for row in read_table(tmp_path / "p.csv")] == ["a"] * 4 + [""] * 4

    mine = {"image": "data/A/0.png", "Confidence": "high", "Error": "none", "confidence": "3"}
    write_table(tmp_path / "mine.csv", [mine], list(mine))
    assert figcls("predict", run, tmp_path / "mine.csv", "--out", tmp_path / "1.csv") == 0
    assert figcls("predict", run, tmp_path / "1.csv", "--out", tmp_path / "2.csv") == 0
    [row] = read_table(tmp_path / "2.csv")
    assert [row] == read_table(tmp_path / "1.csv") and float(row["confidence"]) <= 1
    assert (row["Confidence"], row["Error"], row["input_confidence"]) == ("high", "none", "3")


def test_other_formats_are_refused_and_a_dash_is_standard_output(run, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    image = run.parent / "data/a/patient0/0.png"
    assert [figcls("predict", run, image, "--out", name) for name in ("p.parquet", "p.xlsx", "-")] == [1, 1, 0]
    header, row = capsys.readouterr().out.splitlines()
    assert header == "id,image,label,predicted,confidence,error" and row.startswith("0.png,")
    assert figcls("predict", run, image, "--device", "cuda:x") == 1 and not list(tmp_path.iterdir())


@pytest.mark.parametrize("command", ["predict", "evaluate"])
def test_with_nothing_readable_the_command_fails(command, run, tmp_path, capsys):
    (tmp_path / "m.csv").write_text("image,label\ngone.png,a\nnul\0.png,b\n")
    assert figcls(command, run, tmp_path / "m.csv", "--out", tmp_path / "out") == 1
    assert "No figure could be read" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("damage", "checksum"),
    [(b"\0", True), (b"\0", False), (b"\xff", False), (["b", "a"], True), (["a"], False)],
    ids=str,
)
def test_a_damaged_model_is_refused(damage, checksum, run, tmp_path, capsys):
    model = shutil.copytree(run / "model", tmp_path / "model")
    saved, weights = json.loads((model / "model.json").read_bytes()), (model / "weights.safetensors").read_bytes()
    if isinstance(damage, bytes):
        (model / "weights.safetensors").write_bytes(weights[: len(weights) // 2].ljust(len(weights), damage))
    else:
        saved["classes"] = damage
    if not checksum:  # as version 0.2 saved it
        del saved["checksum"]
    (model / "model.json").write_text(json.dumps(saved))
    assert figcls("predict", model, run.parent / "data/a/patient0") == 1
    assert "damaged" in capsys.readouterr().err


def test_a_damaged_row_of_the_cache_is_a_miss(run, tmp_path, monkeypatch):
    monkeypatch.setenv("FIGCLS_CACHE", str(tmp_path / "cache"))
    for name in ("1.csv", "2.csv"):
        assert figcls("predict", run, run.parent / "data/a/patient0", "--out", tmp_path / name) == 0
        with closing(sqlite3.connect(next(tmp_path.glob("cache/*/backbone*.sqlite")))) as database, database:
            database.execute("UPDATE rows SET row = zeroblob(length(row))")
    assert read_table(tmp_path / "1.csv") == read_table(tmp_path / "2.csv")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such names")
def test_latin_1_folders_train(pinv, tmp_path):
    data = draw_patients(tmp_path / os.fsdecode(b"D\xe4ten"), range(8), range(2))
    (data / "a").rename(data / os.fsdecode(b"F\xe4lle"))
    (data / "b/loop.png").symlink_to("loop.png")
    metrics = train(data.with_suffix(".run"), *pinv, f"data.path={data}")
    assert set(metrics["out_of_fold"]["per_class"]) == {"Fälle", "b"} and len(metrics["left_out"]) == 1
    assert figcls("predict", data.with_suffix(".run"), data, "--out", data / "p.csv") == 0


@pytest.mark.parametrize("tasks", [{}, {"SLURM_STEP_NUM_TASKS": "4", "SLURM_PROCID": "0"}])
def test_a_slurm_job_with_several_tasks_and_one_device(tasks, run, pinv, tmp_path, monkeypatch):
    for name, value in ({"SLURM_JOB_ID": "7", "SLURM_JOB_NAME": "job", "SLURM_NTASKS": "4"} | tasks).items():
        monkeypatch.setenv(name, value)
    assert train(tmp_path / "run", *pinv, f"data.path={run.parent / 'data'}")["test"]["n"]


def test_ctrl_c_says_so_and_names_the_checkpoint(run, tiny_resnet, tmp_path, monkeypatch, capsys):
    def interrupt(module):
        if module.current_epoch:
            raise KeyboardInterrupt

    handler = signal.getsignal(signal.SIGINT)
    settings = "experiment=finetune", f"backbone={tiny_resnet}", "network_size=32", "fit.epochs=2"
    settings += f"data.path={run.parent / 'data'}", f"out={tmp_path}"
    with monkeypatch.context() as patch:
        patch.setattr(NetworkTraining, "on_train_epoch_start", interrupt)
        assert try_training(*settings) == 130
    signal.signal(signal.SIGINT, handler)
    said = capsys.readouterr().err
    assert said.count("Stopped") == 1 and str(next(tmp_path.rglob("checkpoint.pt"))) in said
    assert try_training(*settings) == 0 and "Resuming after epoch 1" in capsys.readouterr().err


@pytest.mark.parametrize("experiment", ["resnet_pinv", "finetune"])
def test_a_full_disk_in_training_is_a_message(experiment, tiny_resnet, tmp_path):
    resource = pytest.importorskip("resource")

    def fill():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, 10**6))

    settings = f"experiment={experiment}", f"backbone={tiny_resnet}", "network_size=32", f"out={tmp_path / 'run'}"
    data = f"data.path={draw_patients(tmp_path / 'data', range(12), range(2))}"
    cache = os.environ | {"FIGCLS_CACHE": str(tmp_path / "cache")}
    done = in_new_process("-B", "-m", "figcls", "train", *settings, data, preexec_fn=fill, env=cache)
    assert done.returncode == 1 and "too large" in done.stderr and "Traceback" not in done.stderr
    assert not (tmp_path / "run").exists()
