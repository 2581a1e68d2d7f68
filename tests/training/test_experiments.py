"""Every experiment, from the command line to a reloaded model."""

import random

import hydra
import pytest
import torch
from support import SMALL, read_metrics, train, try_training

import figcls
from figcls.commands.overrides import CONF
from figcls.data.sources import read_figures
from figcls.data.tables import read_table, write_table

EXPERIMENTS = sorted(path.stem for path in (CONF / "experiment").glob("*.yaml"))

DETERMINISTIC = ("auto", "ensemble", "viewpoint", "googlenet_prelu", "finetune")


@pytest.fixture(scope="session")
def quick(tiny_resnet, tiny_vit, tiny_bert):
    """The settings that make each experiment small."""
    resnet = f"backbone={tiny_resnet}"
    return dict.fromkeys(["visual_svm", "mixed_svm", "hierarchical_svm", "late_fusion", "mixed_nmf"], SMALL) | {
        "text_svm": [],
        "mixed_decaf": [*SMALL, resnet],
        "ensemble": [*SMALL, resnet],
        "resnet_pinv": [resnet],
        "viewpoint": SMALL[:2],
        "auto": [f"backbone={tiny_vit}", f"text_encoder={tiny_bert}"],
        "pretrained": [f"backbone={tiny_vit}", "data.drawn=0"],
        "googlenet_prelu": ["network_size=64", "fit.epochs=1"],
        "finetune": [resnet, "network_size=64", "fit.epochs=2"],
    }


def rewritten(manifest, target, columns, **changes):
    rows = [row | {"image": str(manifest.parent / row["image"])} for row in read_table(manifest)]
    for name, values in changes.items():
        rows = [row | {name: value} for row, value in zip(rows, values, strict=True)]
    write_table(target, rows, columns)
    return f"data.path={target}"


@pytest.mark.parametrize("experiment", EXPERIMENTS)
def test_it_trains_saves_loads_and_predicts_the_same(experiment, quick, drawn, tmp_path, monkeypatch):
    run = tmp_path / "run"
    metrics = train(run, f"experiment={experiment}", f"data.path={drawn}", *quick[experiment])
    assert {"model", "metrics.json", "predictions.csv", "report.html", "config.yaml"} <= {p.name for p in run.iterdir()}
    assert list(run.glob("events.out.tfevents.*")) and [path.name for path in tmp_path.iterdir()] == ["run"]
    rows, figures = read_table(run / "predictions.csv"), read_figures(drawn)
    assert [row["id"] for row in rows] == [figure.id for figure in figures]
    test = [row["predicted"] == row["label"] for row in rows if row["split"] == "test"]
    assert (metrics["test"]["n"], metrics["test"]["accuracy"]) == (
        len(test),
        pytest.approx(sum(test) / len(test), abs=1e-4),
    )
    if "out_of_fold" in metrics:
        assert metrics["out_of_fold"]["accuracy"] > 0.25  # chance is 0.125

    monkeypatch.setenv("FIGCLS_CACHE", str(tmp_path / "empty"))
    inputs = ([getattr(figure, field) for figure in figures[:12]] for field in ("image", "caption", "fulltext"))
    again = figcls.load(run.rename(tmp_path / "moved"), "cpu").predict(*inputs)
    assert again["predicted"].tolist() == [row["predicted"] for row in rows[:12]]
    assert again["confidence"].tolist() == pytest.approx([float(row["confidence"]) for row in rows[:12]], abs=0.02)


@pytest.mark.parametrize(
    ("experiment", "device"),
    [("text_svm", "cpu"), *(pytest.param(name, "cuda", marks=pytest.mark.gpu) for name in DETERMINISTIC)],
)
def test_deterministic_runs_are_equal_and_leave_the_process_as_it_was(experiment, device, quick, drawn, tmp_path):
    settings = f"experiment={experiment}", f"data.path={drawn}", *quick[experiment], f"trainer.accelerator={device}"
    for name in "ab":
        train(tmp_path / name, *settings, "+trainer.deterministic=true", "cache=false")
    assert read_table(tmp_path / "a/predictions.csv") == read_table(tmp_path / "b/predictions.csv")
    assert not torch.are_deterministic_algorithms_enabled()


@pytest.mark.gpu
@pytest.mark.parametrize("experiment", EXPERIMENTS)
def test_a_model_crosses_between_cuda_and_the_cpu(experiment, quick, drawn, tmp_path):
    figures = read_figures(drawn)
    inputs = [[getattr(figure, field) for figure in figures] for field in ("image", "caption", "fulltext")]
    for home in ("cuda", "cpu"):
        settings = f"experiment={experiment}", f"data.path={drawn}", f"trainer.accelerator={home}"
        settings += ("precision=float32",) * any("network" in s or "backbone" in s for s in quick[experiment])
        train(tmp_path / home, *settings, *quick[experiment])
        on_cuda, on_cpu = (figcls.load(tmp_path / home, device).predict(*inputs) for device in ("cuda", "cpu"))
        assert (on_cuda["predicted"] != on_cpu["predicted"]).sum() <= 1


@pytest.mark.parametrize("experiment", EXPERIMENTS)
def test_the_papers_protocol_is_one_switch(experiment):
    with hydra.initialize_config_dir(str(CONF), version_base="1.3"):
        config = hydra.compose("train", [f"experiment={experiment}", "protocol=paper", "trainer=ddp"])
    assert (config.working_size, config.ridge, config.snapshot) == (None, 0, 60)
    assert config.protocol.departures
    assert experiment != "googlenet_prelu" or config.fit.snapshot == 60
    assert experiment != "resnet_pinv" or (config.model.head.ridge, config.backbone) == (0, "resnet152.a1_in1k")


def test_without_text_mixed_runs_drop_it_and_the_text_run_stops(drawn, tmp_path, capsys):
    data = rewritten(drawn, tmp_path / "images.csv", ["image", "label", "group"])
    metrics = train(tmp_path / "late", "experiment=late_fusion", data, *SMALL)
    assert "dropped: caption, fulltext" in capsys.readouterr().err
    assert [row["member"] for row in metrics["analyses"]["members"]["rows"]] == [
        "bovw",
        "colour",
        "texture",
        "combined",
    ]
    assert try_training("experiment=text_svm", data, f"out={tmp_path / 'text'}") == 1
    assert "needs captions or full texts" in capsys.readouterr().err


@pytest.mark.parametrize("experiment", ["text_svm", "auto"])
def test_a_manifest_without_images_serves_and_a_figure_without_text_is_an_error(experiment, drawn, tmp_path):
    train(tmp_path / "run", f"experiment={experiment}", rewritten(drawn, tmp_path / "text.csv", ["label", "caption"]))
    answers = figcls.load(tmp_path / "run").predict(captions=[read_table(drawn)[0]["caption"], None, " ", "Рентген"])
    assert answers["predicted"].notna().tolist() == answers["error"].isna().tolist() == [True, False, False, False]
    assert "no text" in answers["error"][1]


def test_shuffled_labels_give_chance_accuracy(drawn, tmp_path):
    labels = [row["label"] for row in read_table(drawn)]
    random.Random(0).shuffle(labels)
    data = rewritten(drawn, tmp_path / "shuffled.csv", ["image", "label", "caption", "fulltext"], label=labels)
    metrics = train(tmp_path / "run", "experiment=mixed_svm", data, "data.test_share=0", *SMALL)
    assert metrics["out_of_fold"]["accuracy"] < 0.27


def test_shared_captions_do_not_leak_between_folds(shared, tmp_path):
    data = f"data.path={shared / 'data/imageclef2016/captions.csv'}"
    metrics = train(tmp_path / "run", "experiment=text_svm", data, "data.test_share=0")
    assert 0.656 <= metrics["out_of_fold"]["accuracy"] < 0.75  # folds that ignore the groups give 0.85


def test_the_analyses_and_variants_reach_the_metrics_and_the_report(drawn, tmp_path):
    wanted = "analysis.selection=true", "analysis.ablation=true", "analysis.leave_one_out=group", "transductive=true"
    metrics = train(tmp_path / "run", "experiment=text_svm", f"data.path={drawn}", *wanted)
    assert set(metrics["analyses"]) == {"selection", "k_fold", "ablation", "leave_one_out", "top_terms"}
    page = (tmp_path / "run/report.html").read_text(encoding="utf-8")
    assert all(title in page for title in ("Model selection", "Leave one block out", "Top terms", "orrelation"))


def test_the_codebook_never_sees_a_test_figure_and_can_be_reused(drawn, tmp_path, monkeypatch):
    seen, bovw = [], figcls.registry.extractors.lookup("bovw")
    prepare = bovw.prepare
    monkeypatch.setattr(bovw, "prepare", lambda self, images: seen.append(len(images)) or prepare(self, images))
    monkeypatch.setenv("FIGCLS_CACHE", str(tmp_path / "cache"))
    settings = "experiment=visual_svm", f"data.path={drawn}", "model.blocks=[bovw]", *SMALL
    first = train(tmp_path / "first", *settings)
    train(tmp_path / "cached", *settings)
    train(tmp_path / "reused", *settings, "seed=1", f"codebook={tmp_path / 'first'}")
    assert seen == [first["out_of_fold"]["n"]]


def test_a_multirun_gives_one_run_a_setting(drawn, tmp_path):
    assert (
        try_training("-m", "experiment=text_svm", f"data.path={drawn}", "model.head.cost=1,4", f"out={tmp_path}") == 0
    )
    assert all(read_metrics(tmp_path / number)["experiment"] == "text_svm" for number in "01")
