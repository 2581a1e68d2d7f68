"""Settings act or are refused, and a user's own Lightning objects take part."""

import json

import hydra
import pytest
from lightning.pytorch import Callback
from support import SMALL, figcls, in_new_process, train, try_training

from figcls.data.tables import read_table
from figcls.evaluation.comparison import compare
from figcls.train import train as train_here


@pytest.fixture
def quick(drawn, tiny_resnet, tiny_vit, tiny_bert):
    """The settings of some small runs."""
    own = {
        "auto": [f"backbone={tiny_vit}", f"text_encoder={tiny_bert}"],
        "resnet_pinv": [f"backbone={tiny_resnet}", "network_size=32"],
        "finetune": [f"backbone={tiny_resnet}", "network_size=32", "fit.epochs=2", "precision=float32"],
        "googlenet_prelu": ["network_size=64", "fit.epochs=1", "snapshot=1"],
        "viewpoint": SMALL[:2],
        "text_svm": ["folds=2"],
        "late_fusion": SMALL,
        "ensemble": [*SMALL, f"backbone={tiny_resnet}", "network_size=32"],
    }
    return {name: [f"experiment={name}", f"data.path={drawn}", *settings] for name, settings in own.items()}


def saved(run):
    return json.loads((run / "model/model.json").read_bytes())


@pytest.mark.parametrize(
    ("experiment", "setting", "cause"),
    [
        ("auto", "ridge=1000", "no part of it reads"),
        ("auto", "network_size=96", "no part of it reads"),
        ("auto", "working_size=64", "no descriptors"),
        ("auto", "folds=3", "closed form"),
        ("auto", "+epochs=3", "no part of it reads"),
        ("auto", "+trainer.max_epochs=1", "closed form"),
        ("auto", "transductive=true", "no PCA"),
        ("text_svm", "backbone=resnet50", "no part of it reads"),
        ("text_svm", "codebook=runs/a", "no visual words"),
        ("resnet_pinv", "view.trim=true", "no descriptors"),
        ("finetune", "+trainer.max_epochs=1", "fit.epochs decides"),
        ("finetune", "snapshot=1", "no part of it reads"),
        ("finetune", "analysis.k_fold=true", "trained once"),
        ("late_fusion", "model.members.bovw.member.blocks=[text]", "does not read the block bovw"),
    ],
)
def test_a_setting_without_effect_is_refused_with_the_reason(experiment, setting, cause, quick, tmp_path, capsys):
    assert try_training(*quick[experiment], setting, f"out={tmp_path / 'run'}") == 1
    said = capsys.readouterr().err
    assert "has no effect" in said and cause in said and not list(tmp_path.iterdir())


def test_in_a_sweep_over_experiments_it_is_only_a_note(drawn, tmp_path, capsys):
    settings = "experiment=text_svm,text_svm", "ridge=1", "folds=2", f"data.path={drawn}", f"out={tmp_path}"
    assert try_training("-m", *settings) == 0 and "ridge has no effect" in capsys.readouterr().err


@pytest.mark.parametrize("experiment", ["auto", "resnet_pinv", "viewpoint", "text_svm"])
def test_an_added_descriptor_is_used(experiment, quick, tmp_path):
    train(tmp_path, *quick[experiment], "+features.ink={extractor:{kind:ehd},components:3}")
    assert '{"kind": "pca", "components": 3}' in json.dumps(saved(tmp_path)["classifier"])
    assert saved(tmp_path)["features"]["blocks"]["ink"]["extractor"]["kind"] == "ehd"


class Witness(Callback):
    seen = None

    def on_train_start(self, trainer, module):
        Witness.seen = {"batches": []}

    def on_train_batch_end(self, trainer, module, outputs, batch, index):
        Witness.seen["batches"].append(batch)

    def on_train_end(self, trainer, module):
        Witness.seen |= {"module": module, "logged": dict(trainer.callback_metrics)}


@pytest.mark.parametrize(
    ("experiment", "logged", "split"),
    [("auto", "accuracy/out_of_fold", "out_of_fold"), ("finetune", "accuracy/val", "val")],
)
def test_own_callbacks_and_loggers_take_part(experiment, logged, split, quick, tmp_path, monkeypatch):
    monkeypatch.setattr("support.Witness", Witness, raising=False)
    logger = f"+trainer.logger={{_target_:lightning.pytorch.loggers.CSVLogger,save_dir:{tmp_path / 'logs'}}}"
    result = train_here(
        *quick[experiment], "+trainer.callbacks=[{_target_:support.Witness}]", logger, f"out={tmp_path / 'run'}"
    )
    written = [float(row[logged]) for row in read_table(next(tmp_path.rglob("metrics.csv"))) if row[logged]]
    assert result.score == result.metrics[split]["accuracy"] == pytest.approx(written[-1], abs=1e-6)
    assert logged in Witness.seen["logged"] and list(result.out.glob("events.*"))
    listed, page = result.metrics["settings"].keys(), (result.out / "report.html").read_text("utf-8")
    assert "backbone" in listed and not listed & {"ridge", "working_size", "folds", "out", "fit.auxiliary_weight"}
    assert ("fit.epochs" in listed) == ("trained only once" in page) == ("analysis.ablation=true" not in page)
    if experiment == "auto":  # the module holds the model, and each epoch brought it every figure
        assert [row for batch in Witness.seen["batches"] for row in batch.rows] == list(range(48)) * 2
        assert len(Witness.seen["module"].model.classifier.weights)


def test_the_logger_group_and_the_score_reach_hydra(quick, tmp_path, monkeypatch):
    returned, run_job = [], hydra.core.utils.run_job
    monkeypatch.setattr("hydra._internal.hydra.run_job", lambda **own: returned.append(run_job(**own)) or returned[-1])
    monkeypatch.chdir(tmp_path)
    metrics = train(tmp_path / "run", *quick["text_svm"], "+logger=csv")
    assert returned[0].return_value == metrics["out_of_fold"]["accuracy"]
    assert list(tmp_path.glob("logs/text_svm/*/metrics.csv"))


def test_compare_ranks_by_the_out_of_fold_score(quick, tmp_path, capsys):
    runs = {
        cost: train(tmp_path / cost, *quick["text_svm"], f"model.head.cost={cost}", "data.test_share=0")
        for cost in ("0.01", "4")
    }
    best, other = compare([tmp_path], "out_of_fold").standings
    assert best.run.folder.name == "4" and best.run.correct.mean() == runs["4"]["out_of_fold"]["accuracy"]
    assert other.difference < 0
    assert (
        figcls("compare", tmp_path, "--out", tmp_path / "c.html") == 1 and "--by out_of_fold" in capsys.readouterr().err
    )
    assert figcls("compare", tmp_path, "--out", tmp_path / "c.html", "--by", "out_of_fold") == 0


@pytest.mark.parametrize(
    ("hardware", "ridge", "precision"), [(True, "auto", "bfloat16"), (True, 0, "float32"), (False, "auto", "float32")]
)
def test_the_precision_is_saved_as_it_was_used(hardware, ridge, precision, quick, tmp_path, monkeypatch):
    monkeypatch.setattr("figcls.features.networks.base.has_bfloat16", lambda _: hardware)
    train(tmp_path, *quick["resnet_pinv"], f"ridge={ridge}")
    assert saved(tmp_path)["features"]["blocks"]["logits"]["extractor"]["precision"] == precision


@pytest.mark.parametrize("experiment", ["viewpoint", "googlenet_prelu", "late_fusion", "ensemble", "text_svm"])
def test_the_papers_protocol_is_the_paper(experiment, quick, tmp_path):
    metrics = train(tmp_path, *quick[experiment], "protocol=paper")
    model, notes = json.dumps(saved(tmp_path)), " ".join(metrics["notes"])
    assert not any(
        ours in model for ours in ('"balance": 0.75', '"pad"', '"trim": true', "bfloat16", '"ridge": "auto"')
    )
    assert model.count('"probability": true') == {"late_fusion": 4, "ensemble": 3}.get(experiment, 0)
    assert "val" not in metrics and metrics["test"]["n"]
    listed = [word for word in ("GoogLeNet", "LIRE", "BM25", "wavelet", "Caffe") if word in notes]
    assert (
        listed
        == {
            "viewpoint": ["wavelet"],
            "googlenet_prelu": ["GoogLeNet"],
            "late_fusion": ["LIRE", "BM25"],
            "ensemble": ["LIRE", "BM25", "Caffe"],
            "text_svm": ["BM25"],
        }[experiment]
    )


def test_two_processes_train_a_network_from_the_command(quick, tmp_path):
    settings = *quick["finetune"], "trainer=ddp", "trainer.accelerator=cpu", "trainer.devices=2"
    done = in_new_process("-m", "figcls", "train", *settings, cwd=tmp_path)
    assert done.returncode == 0 and done.stdout.count("Report:") == 1, done.stderr
    assert [path.name for path in (tmp_path / "runs").iterdir()] == ["finetune"]
