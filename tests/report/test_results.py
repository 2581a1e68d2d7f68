import html
import io
import json
import shutil
from dataclasses import replace
from datetime import datetime

import lxml.html
import pytest
import torch
from answers import answers, noisy
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.plugin_util import markdown_to_safe_html
from tensorboard.plugins.hparams import metadata as hparams

from figcls.data.figure import Figure
from figcls.data.sources.manifest import read_manifest
from figcls.evaluation.findings import Correlation, Findings, Table
from figcls.report import plots
from figcls.report.results import write_results
from figcls.report.summary import print_summary

# A glyph that no font has is a warning of matplotlib's.
pytestmark = pytest.mark.filterwarnings("error::UserWarning")

AWKWARD = "<script>x</script> *a* [b](c) [red] | $\\oops$ &amp;"
CLASSES = ["DRCT", "超声", AWKWARD, "=1+1"]


def page_of(folder):
    return lxml.html.fromstring((folder / "report.html").read_bytes())


def text_of(page, section):
    return " ".join(page.get_element_by_id(section).text_content().split())


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """A run with everything in it, written in one folder and then renamed, as training does."""
    root = tmp_path_factory.mktemp("results")
    Image.new("RGB", (600, 300), "red").save(root / "red.png")
    test, fold = noisy(CLASSES, 40, skill=1.5), noisy(CLASSES, 200, seed=1)
    for figure in [*test.figures, *fold.figures]:
        figure.image, figure.caption = root / "red.png", f"{AWKWARD}\n\n# second\tline"
    test.figures[1].id = "tab\tand\nbad \udcff byte"
    test.embedding = test.embedding.repeat(1, 20)
    test.unfamiliar = torch.arange(40) < 3
    test.errors[0], test.probabilities[0] = "cut short", 0
    fold.figures[4].label = "=1+1"
    rows = [{"block": AWKWARD, "loss": -0.012, "columns": 40}, {"block": "超声", "loss": float("nan")}]
    findings = Findings(
        experiment=AWKWARD,
        settings={"ridge": 0.5, "paths": ["a"], "seed": None},
        splits={"out_of_fold": fold, "test": test},
        synthetic=True,
        notes=[AWKWARD],
        left_out=[(Figure("broken.png"), "not an image")],
        analyses={"ablation": Table("Ablation", "How to read it.", rows, chart="loss")},
        correlation=Correlation(torch.eye(5), {"text": 3, AWKWARD: 2}),
    )
    (root / ".work").mkdir()
    metrics = write_results(findings, root / ".work", root / "run")
    return (root / ".work").rename(root / "run"), metrics


@pytest.fixture(scope="module")
def events(run):
    return EventAccumulator(str(run[0])).Reload()


def test_metrics_json_is_strict_json_and_equals_what_is_returned(run):
    folder, metrics = run
    assert json.loads((folder / "metrics.json").read_bytes(), parse_constant=pytest.fail) == metrics
    assert (metrics["test"]["n"], metrics["out_of_fold"]["n"], metrics["synthetic"]) == (40, 200, True)
    assert metrics["unreadable"] == [{"id": "f0", "split": "test", "error": "cut short"}]
    assert metrics["left_out"] == [{"id": "broken.png", "error": "not an image"}]
    assert [row["loss"] for row in metrics["analyses"]["ablation"]["rows"]] == [-0.012, None]


def test_suspects_are_a_manifest_with_the_flipped_label_first(run):
    figures = read_manifest(run[0] / "suspects.csv")
    assert len(figures) == 200
    assert (figures[0].id, figures[0].label, figures[0].columns["predicted"]) == ("f4", "=1+1", "DRCT")
    assert figures[0].image.is_file()


def test_the_report_says_what_was_found(run):
    page, test = page_of(run[0]), run[1]["test"]
    headline = page.find_class("tiles")[0].text_content()
    assert "Test accuracy, on synthetic data" in headline
    assert f"{100 * test['accuracy']:.1f}" in headline
    assert "DRCT computed tomography" in text_of(page, "classes")
    assert "cut short" in text_of(page, "unreadable")
    assert "broken.png" in text_of(page, "left_out")
    assert "−1.2 %" in text_of(page, "details/ablation")
    assert "ridge0.5" in text_of(page, "settings")
    wrong = round(40 * (1 - test["accuracy"])) - 1
    assert len(page.xpath("//*[@id='mistakes']//img")) == wrong > 0
    assert page.xpath("//*[@id='suspects']//img/@alt")[0] == "f4"
    assert len(page.find_class("plot")) == 5


def test_the_report_is_one_offline_file_in_which_text_stays_text(run):
    page = page_of(run[0])
    assert all(link.startswith(("data:", "#")) for _, _, link, _ in page.iterlinks())
    assert not page.xpath("//script")
    assert AWKWARD in page.findtext(".//h1/small")
    for section in ("classes", "mistakes", "suspects", "details/ablation"):
        assert AWKWARD in text_of(page, section)


def test_tensorboard_has_scores_settings_plots_and_pictures(run, events):
    assert events.Scalars("accuracy/test")[0].value == pytest.approx(run[1]["test"]["accuracy"])
    start = events.PluginTagToContent("hparams")[hparams.SESSION_START_INFO_TAG]
    assert hparams.parse_session_start_info_plugin_data(start).hparams["ridge"].number_value == 0.5
    assert len(events.PluginTagToContent("pr_curves")) == len(CLASSES)
    images = events.Tags()["images"]
    assert {"confusion_matrix", "coverage", "details/correlation", "details/ablation"} <= set(images)
    worst = next(tag for tag in images if tag.startswith("mistakes/01"))
    assert Image.open(io.BytesIO(events.Images(worst)[0].encoded_image_string)).size == (560, 280)
    assert [path.parent for path in run[0].rglob("events.*")] == [run[0]]


@pytest.mark.parametrize("tag", ["about", "classes", "mistakes"])
def test_text_stays_text_in_tensorboard(events, tag):
    shown = markdown_to_safe_html(events.Tensors(f"{tag}/text_summary")[0].tensor_proto.string_val[0])
    assert html.escape(AWKWARD) in shown
    assert not lxml.html.fromstring(shown).xpath("//em | //a | //h1 | //script")


def test_the_projector_has_a_row_and_a_sprite_for_each_readable_figure_and_no_absolute_path(run):
    folder = run[0] / "00000" / "test"
    points, names = ((folder / name).read_text("utf-8").splitlines() for name in ("tensors.tsv", "metadata.tsv"))
    assert len(points) == len(names) - 1 == 39
    assert {name.count("\t") for name in names} == {2}
    assert Image.open(folder / "sprite.png").convert("RGB").getpixel((24, 24)) == (255, 0, 0)
    assert str(run[0].parent) not in (run[0] / "projector_config.pbtxt").read_text()


def test_the_summary_keeps_markup_and_counts_what_went_wrong(run, capsys):
    print_summary(run[1])
    printed = capsys.readouterr().out
    for words in (f"{AWKWARD} on synthetic data", "out-of-fold", "1 test figure unreadable", "1 figure left out"):
        assert words in printed
    assert f"{100 * run[1]['test']['accuracy']:.1f}" in printed


def test_without_a_test_split_or_images_the_headline_is_out_of_fold(tmp_path):
    write_results(Findings("text_svm", {}, {"out_of_fold": noisy("ab", 30, skill=1.0)}), tmp_path, tmp_path)
    header = page_of(tmp_path).find(".//header").text_content()
    assert "Out-of-fold accuracy" in header
    assert "no labelled test figures" in header
    assert "ynthetic" not in header
    assert not list(tmp_path.rglob("sprite.png"))


@pytest.mark.parametrize(
    ("predictions", "accuracy"),
    [
        (answers([None], "a", classes="ab"), None),
        (answers("ab", [None, None]), 0),
        (answers("z", "a", classes="ab"), 0),
    ],
    ids=["unlabelled", "unreadable", "unknown label"],
)
def test_a_set_with_nothing_right_still_gets_its_report(tmp_path, predictions, accuracy, capsys):
    predictions = replace(predictions, embedding=torch.ones(len(predictions.figures), 3))
    metrics = write_results(Findings("auto", {}, {"test": predictions}), tmp_path, tmp_path)
    print_summary(metrics)
    assert metrics["test"]["accuracy"] == accuracy
    assert ("nothing to score" in capsys.readouterr().out) == (accuracy is None)
    assert ("nothing to score" in page_of(tmp_path).text_content()) == (accuracy is None)
    assert not (tmp_path / "suspects.csv").exists()


@pytest.fixture
def no_plots(monkeypatch):
    for name in ("confusion_matrix", "precision_recall_curves", "accuracy_against_coverage"):
        monkeypatch.setattr(plots, name, lambda *_: None)


def test_the_title_has_the_runs_name_and_date(run):
    written = datetime.fromtimestamp((run[0] / "location.txt").stat().st_mtime)
    assert page_of(run[0]).findtext(".//title").startswith(f"run · {AWKWARD} · {written:%Y-%m-%d} ")


def test_the_report_opens_with_where_the_model_fails(tmp_path, no_plots):
    write_results(Findings("auto", {}, {"test": answers("aaabbbcc", "aaaaabcc")}), tmp_path, tmp_path / "sweep/3")
    weakest, commonest = (item.text for item in page_of(tmp_path).find_class("highlights")[0])
    assert "class is b, with an F1 of 50.0" in weakest
    assert "take b for a, which happened 2 times" in commonest
    assert page_of(tmp_path).findtext(".//h1").strip() == "sweep/3"


def test_unfamiliar_figures_are_explained_and_shown(run):
    page = page_of(run[0])
    assert "unlike all training figures" in text_of(page, "unfamiliar")
    assert "2 of the 40 test figures" in text_of(page, "unfamiliar")  # the third is unreadable
    assert page.xpath("//*[@id='unfamiliar']//img/@alt")[1:] == ["f2"]


@pytest.mark.parametrize(("wrong", "shown"), [(60, 60), (201, 200)])
def test_mistakes_are_shown_or_the_report_says_where_they_are(wrong, shown, tmp_path, no_plots):
    write_results(Findings("auto", {}, {"test": answers("a" * wrong, "b" * wrong)}), tmp_path, tmp_path)
    page = page_of(tmp_path)
    assert len(page.xpath("//*[@id='mistakes']//figure")) == shown
    assert ("predictions.csv has all" in text_of(page, "mistakes")) == (shown < wrong)


@pytest.mark.parametrize(
    ("predicted", "cause"),
    [("ab" * 15, "too few figures to show 99 %: that takes 100, and there are 30"), ("aa" * 60, "99 % is not reached")],
)
def test_a_missing_threshold_has_its_true_cause(predicted, cause, tmp_path, no_plots):
    labels = "ab" * (len(predicted) // 2)
    write_results(Findings("auto", {}, {"val": answers(labels, predicted)}), tmp_path, tmp_path)
    text = text_of(page_of(tmp_path), "coverage")
    assert cause in text
    assert ("not reached" in text) == (labels != predicted)


def test_the_page_and_tensorboard_say_why_a_section_is_missing(run, tmp_path, no_plots):
    findings = Findings("auto", {}, {"test": answers("ab", "ab")}, why_no_out_of_fold="It was not trained.")
    findings.missing["Ablation"] = "Ask for it."
    write_results(findings, tmp_path, tmp_path)
    told = EventAccumulator(str(tmp_path)).Reload().Tensors("not_in_this_run/text_summary")[0].tensor_proto
    for text in (text_of(page_of(tmp_path), "missing"), told.string_val[0].decode()):
        assert all(f"{title}. " in text for title in ("Confidence thresholds", "Likely mislabelled", "Ablation"))
        assert text.count("It was not trained.") == 2
        assert "cannot tell which figures are unlike" in text
    assert not page_of(run[0]).xpath("//*[@id='missing']")


def test_tensorboard_opens_on_the_accuracies(events):
    tags = sorted(events.Tags()["scalars"] + events.Tags()["images"])
    assert tags[:2] == ["accuracy/out_of_fold", "accuracy/test"]
    start = events.PluginTagToContent("hparams")[hparams.SESSION_START_INFO_TAG]
    assert min(hparams.parse_session_start_info_plugin_data(start).hparams) == "accuracy (test)"


def test_a_run_that_replaces_another_is_a_new_run_to_tensorboard(run, tmp_path, no_plots):
    (tmp_path / "events.out.tfevents.1.training").touch()
    write_results(Findings("auto", {}, {"test": noisy("ab", 6)}), tmp_path, run[0])
    folders = {path.parent for name in ("events.*", "projector_config.pbtxt") for path in tmp_path.rglob(name)}
    assert [folder.parent for folder in folders] == [tmp_path]


def test_a_run_that_moves_alone_or_with_its_figures_keeps_its_pictures(run, tmp_path):
    picture = run[0].with_name("red.png")
    alone = shutil.copytree(run[0], tmp_path / "archive/deeper/run")
    assert {figure.image for figure in read_manifest(alone / "suspects.csv")} == {picture.resolve()}
    copy = shutil.copy(picture, alone.with_name("red.png"))
    assert {figure.image for figure in read_manifest(alone / "suspects.csv")} == {copy.resolve()}
