import subprocess
import sys

import pytest
from answers import write_run
from scipy.stats import binomtest

from figcls.errors import FigclsError
from figcls.evaluation.comparison import compare

LABELS = ["01", "NA"] * 100


def wrong(count):
    return [{"01": "NA", "NA": "01"}[label] for label in LABELS[:count]] + LABELS[count:]


def test_runs_are_ranked_and_paired_by_content_whatever_their_order_ids_and_label_column(tmp_path):
    worse = write_run(tmp_path / "a", LABELS, wrong(50), order=-1, label_column="plane")
    better = write_run(tmp_path / "b", LABELS, wrong(40))
    comparison = compare([worse, better])
    best, second = comparison.standings
    assert (comparison.n, best.run.folder, best.difference_interval) == (200, better, None)
    assert second.difference == pytest.approx(-0.05)
    assert second.difference_interval == pytest.approx((-0.08, -0.02), abs=0.006)


def test_labels_are_read_as_training_read_them(tmp_path):
    write_run(tmp_path / "a", "xy", "xy")
    run = write_run(tmp_path / "b", "xy", "xx", label_column="plane")
    (run / "predictions.csv").write_text(
        "image,fingerprint,split,Plane,predicted\n1,hash0,test,x ,x\n2,hash1,test, y,x\n"
    )
    assert compare([tmp_path]).standings[1].difference == -0.5


def test_groups_widen_the_difference_even_if_only_one_run_knows_them(tmp_path):
    write_run(tmp_path / "a", LABELS, wrong(50), group=[f"g{row // 10}" for row in range(200)])
    write_run(tmp_path / "b", LABELS, wrong(40))
    assert compare([tmp_path]).standings[1].difference_interval == pytest.approx((-0.15, 0.0475))


@pytest.mark.parametrize(("worse", "better"), [(4, 0), (5, 0), (6, 0), (7, 1), (8, 1), (12, 4), (13, 4)])
def test_with_few_disagreements_a_gap_is_real_just_when_the_exact_test_says_so(tmp_path, worse, better):
    write_run(tmp_path / "a", LABELS, wrong(worse))
    write_run(tmp_path / "b", LABELS, LABELS[:100] + wrong(better)[:100])
    _, high = compare([tmp_path]).standings[1].difference_interval
    assert (high < 0) == (binomtest(better, worse + better).pvalue < 0.05)


def test_a_multirun_is_searched_and_named_by_what_differs(tmp_path):
    for job, ridge in enumerate((0, 1)):
        overrides = ["data.path=x", f"ridge={ridge}", f"out=runs/{job}"]
        write_run(tmp_path / "sweep" / str(job), LABELS, wrong(job), "resnet_pinv", overrides)
    write_run(tmp_path / "other", LABELS, wrong(5), overrides=["seed=3"])
    (write_run(tmp_path / "evaluated", LABELS, wrong(9)) / "config.yaml").write_text("model: other")
    write_run(tmp_path / ".unfinished", LABELS[:4], LABELS[:4])
    (tmp_path / "sweep" / "loop").symlink_to(tmp_path)
    names = [standing.name for standing in compare([tmp_path, tmp_path / "other"]).standings]
    assert names == [f"{tmp_path}/{name}" for name in ("sweep/0 (ridge=0)", "sweep/1 (ridge=1)", "other", "evaluated")]


def test_unreadable_figures_are_matched_by_id_and_are_wrong(tmp_path):
    for name in "ab":
        write_run(tmp_path / name, "xy", ["x", None], id=["1.png", "2.png"], fingerprint=["hash", ""])
    assert [standing.run.correct.sum() for standing in compare([tmp_path]).standings] == [1, 1]


@pytest.mark.parametrize(
    ("labels", "columns", "message"),
    [
        ("xy", {}, r"different test figures: 1 of 3 are only in .*a, such as a/2.png"),
        ("xyx", {"fingerprint": ["hash0", "hash1", "new"]}, r"only in .*a, such as a/2.png; 1 of 3 are only in .*b"),
        ("xyy", {}, "different labels for 1 of their test figures: a/2.png is 'x' against 'y'"),
    ],
)
def test_different_test_sets_are_refused(tmp_path, labels, columns, message):
    write_run(tmp_path / "a", "xyx", "xyx")
    write_run(tmp_path / "b", labels, labels, **columns)
    with pytest.raises(FigclsError, match=message):
        compare([tmp_path])


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("metrics.json", "{", "not as figcls wrote them"),
        ("metrics.json", '{"out_of_fold": {"n": 2}}', "no labelled test figures"),
        ("predictions.csv", "image,split,label,predicted\n1,test,x,x\n", "lack 'fingerprint'"),
        (
            "predictions.csv",
            "image,fingerprint,split,label,predicted\n1,h,test,y,x\n2,i,test,y,y\n",
            "no longer agrees",
        ),
    ],
)
def test_a_run_that_cannot_be_ranked_says_why(tmp_path, file, text, message):
    (write_run(tmp_path / "a", "xy", "xy") / file).write_text(text)
    with pytest.raises(FigclsError, match=message):
        compare([tmp_path])


def test_a_folder_without_runs_says_so(tmp_path):
    with pytest.raises(FigclsError, match="no run in"):
        compare([tmp_path])
    with pytest.raises(FigclsError, match="not a folder"):
        compare([tmp_path / "typo"])


def test_comparing_does_not_import_torch():
    code = (
        "import sys, figcls.report.comparison, figcls.report.pages, figcls.report.paper; print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
