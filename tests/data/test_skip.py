"""A row that a person set aside is never trained on or scored."""

import pytest
from support import figcls, read_metrics, train

from figcls.data.sources import read_figures
from figcls.data.tables import read_table, write_table


def skipped(tmp_path, cells, column="skip"):
    write_table(tmp_path / "t.csv", [{"caption": "a", column: cell} for cell in cells], ["caption", column])
    return [cell for cell, figure in zip(cells, read_figures(tmp_path / "t.csv"), strict=True) if figure.skip]


@pytest.mark.parametrize("column", ["skip", "Skip "])
def test_the_ways_of_writing_true(column, tmp_path, caplog):
    yes = ["true", "TRUE", " True", "WAHR", "VRAI", "ИСТИНА", "1", "1.0", "yes", "Y", "x", "✓", "skip"]
    assert skipped(tmp_path, [*yes, "", "false", "FALSCH", "0", "0.0", "no"], column) == yes and not caplog.text


def test_a_users_own_column_of_that_name_sets_nothing_aside(tmp_path, caplog):
    assert skipped(tmp_path, ["0", "1", "2"]) == [] and "holds '2'" in caplog.text
    assert skipped(tmp_path, ["yes", "maybe", "true"]) == ["true"]


def test_a_row_set_aside_is_neither_trained_on_nor_scored_and_keeps_its_place(drawn, tmp_path, monkeypatch):
    monkeypatch.setattr("figcls.report.results.make_exhibits", lambda *_: {})  # the plots take most of the time
    rows = [row | {"split": "test" if n % 3 else "train"} for n, row in enumerate(read_table(drawn))]
    aside = [row | {"id": f"aside{n}", "label": "junk", "skip": "TRUE"} for n, row in enumerate(rows[:6])]
    write_table(data := tmp_path / "t.csv", aside + rows, ["id", "label", "caption", "split", "skip"])
    metrics = train(tmp_path / "run", "experiment=text_svm", "folds=2", f"data.path={data}")
    assert figcls("evaluate", tmp_path / "run", data, "--out", tmp_path / "check") == 0
    assert metrics["test"]["n"] == read_metrics(tmp_path / "check")["test"]["n"] == 32
    assert "junk" not in (tmp_path / "run/model/model.json").read_text()
    for folder in ("run", "check"):
        first = read_table(tmp_path / folder / "predictions.csv")[0]
        assert (first["id"], first["label"], first["skip"]) == ("aside0", "junk", "TRUE")
    assert figcls("compare", tmp_path / "run", tmp_path / "check", "--out", tmp_path / "c.html") == 0
