import io
import sys

import lxml.html
import pytest
from answers import write_run
from PIL import Image

from figcls.errors import FigclsError
from figcls.evaluation.comparison import compare
from figcls.report import paper, plots
from figcls.report.comparison import print_comparison, write_comparison
from figcls.runtime.startup import print_any_name


def test_the_page_and_the_terminal_rank_the_runs(tmp_path, capsys):
    write_run(tmp_path / "[red]<b>$x", "xy" * 50, "x" * 20 + "xy" * 40, "text_svm")
    write_run(tmp_path / "best", "xy" * 50, "xy" * 50)
    comparison = compare([tmp_path])
    write_comparison(comparison, tmp_path / "comparison.html")
    page = lxml.html.fromstring((tmp_path / "comparison.html").read_bytes())
    best, second = ([cell.text for cell in row] for row in page.xpath("//tbody/tr"))
    assert (best[1], second[1]) == (f"{tmp_path}/best", f"{tmp_path}/[red]<b>$x")
    assert second[-1].startswith("−10.0 (−16.0 to ")
    assert page.xpath("//img/@src")[0].startswith("data:image/png")
    print_comparison(comparison)
    printed = capsys.readouterr().out
    assert printed.index("/best") < printed.index("[red]<b>$x") < printed.index(second[-1])


def test_runs_whose_folders_share_a_name_get_different_bars(tmp_path, monkeypatch):
    for name in ("first/0", "second/0"):
        write_run(tmp_path / name, "xy", "xy")
    calls, bars = [], plots.bars
    monkeypatch.setattr(plots, "bars", lambda *arguments: calls.append(arguments) or bars(*arguments))
    write_comparison(compare([tmp_path]), tmp_path / "comparison.html")
    assert calls[0][0] == ["first/0: auto", "second/0: auto"]


def test_an_output_that_is_not_unicode_keeps_the_minus_signs(tmp_path, monkeypatch):
    write_run(tmp_path / "超声", "xy", "xx")
    write_run(tmp_path / "best", "xy", "xy")
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252"))
    print_any_name()
    print_comparison(compare([tmp_path]))
    assert b"-50.0 (-100.0 to 47.5)" in sys.stdout.buffer.getvalue()


@pytest.mark.parametrize(
    ("labels", "expected"),
    [(["DRCT", "GFIG"] * 2083, [1, 0.8843, 0.5, 0.7222]), (["DRCT", "GFIG"], [1, 0.5]), (["x", "y"] * 2083, [1, 0.5])],
    ids=["ImageCLEF 2016", "its codes", "its size"],
)
def test_the_papers_accuracies_stand_beside_ours_on_its_test_set_alone(tmp_path, monkeypatch, labels, expected):
    write_run(tmp_path / "2", labels, labels[:1] * len(labels), "text_svm")
    write_run(tmp_path / "10", labels, labels, "ensemble")
    write_run(tmp_path / "ours", labels, labels, "auto")
    calls, bars = [], plots.bars
    monkeypatch.setattr(plots, "bars", lambda *arguments: calls.append(arguments) or bars(*arguments))
    written = paper.write_paper_figures([tmp_path], tmp_path)
    ((names, shares, *_),) = calls
    assert (names[0], list(shares)) == ("Run 10: ensemble", expected)
    assert [(path.name, Image.open(path).format) for path in written] == [
        ("figure4.png", "PNG"),
        ("figure5.png", "PNG"),
    ]


def test_two_runs_of_one_experiment_are_refused(tmp_path):
    for name in "ab":
        write_run(tmp_path / name, "xy", "xy", "ensemble")
    with pytest.raises(FigclsError, match="both runs of ensemble"):
        paper.write_paper_figures([tmp_path], tmp_path)


def test_the_command_fails_without_the_papers_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(paper, "enable_output", lambda: None)
    write_run(tmp_path / "a", "xy", "xy")
    with pytest.raises(SystemExit):
        paper.main([tmp_path])
    assert "None of these runs" in capsys.readouterr().err
