import csv
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from figcls.data.tables import escape, read_table, unescape, write_table
from figcls.errors import FigclsError

CLEAN = 'image,label,Plane\ngröße.png,01,"5 µm, ""thin""; café"\nb.png,NA,\n'
ROWS = [
    {"image": "größe.png", "label": "01", "Plane": '5 µm, "thin"; café'},
    {"image": "b.png", "label": "NA", "Plane": ""},
]
SEMICOLONS = 'image;label;Plane\ngröße.png;01;"5 µm, ""thin""; café"\nb.png;NA;\n'
TABS = 'image\tlabel\tPlane\ngröße.png\t01\t5 µm, "thin"; café\nb.png\tNA\t\n'
SAVED = {
    "clean": CLEAN.encode(),
    "BOM and CRLF": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "CR": CLEAN.replace("\n", "\r").encode(),
    "Windows-1252": SEMICOLONS.encode("cp1252"),
    "UTF-16": TABS.encode("utf-16"),
    "header case": CLEAN.replace("image,label", "Image , LABEL").encode(),
    "title": f"Figures, as labelled in May;;\n;;\n{SEMICOLONS};;\n\n".encode(),
    "title that is a column's name": f"Label\n{CLEAN}".encode(),
    "sep line": f"sep=;\n{SEMICOLONS}".encode(),
    "empty columns": CLEAN.replace("\n", ",,\n").encode(),
    "short row": CLEAN.removesuffix(",\n").encode(),
    "spaces": 'image, label, Plane\ngröße.png, 01, "5 µm, ""thin""; café"\nb.png, NA,\n'.encode(),
    "joined files": CLEAN.replace("b.png", "\ufeffimage,label,Plane\nb.png").encode("utf-8-sig"),
    "JSONL": f'{json.dumps(ROWS[0])}\n\n{{"Image": "b.png", "label": "NA"}}'.encode(),
}


def read(tmp_path, data, name="table.csv"):
    (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return read_table(tmp_path / name)


@pytest.mark.parametrize("how", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, how):
    assert read(tmp_path, SAVED[how]) == ROWS


@pytest.mark.parametrize("cell", ["洞括乎废" * 9, "ÄÖÜ", "Рентген", "a\u2028b\x0cc", "x" * 300_000], ids=range(5))
def test_valid_utf8_is_never_taken_for_anything_else(tmp_path, cell):
    assert read(tmp_path, f"id,caption\n1423-0127-17-90-1,{cell}\n")[0]["caption"] == cell


def test_tabs_without_quoting(tmp_path):
    rows = read(tmp_path, 'id\tcaption\n1\t"Halo" sign\n2\t"open\n3\tend\n', "t.tsv")
    assert [row["caption"] for row in rows] == ['"Halo" sign', '"open', "end"]


def test_columns_without_a_name_or_a_known_name(tmp_path):
    assert read(tmp_path, ",image\n0,a.png\n") == [{"column_1": "0", "image": "a.png"}]
    assert read(tmp_path, "My results\nx;y\n1,5;2\n") == [{"x": "1,5", "y": "2"}]
    assert read(tmp_path, "Fulltext File\na b.txt\n") == [{"fulltext_file": "a b.txt"}]


def test_json_values_become_text(tmp_path):
    rows = read(tmp_path, '{"a": 1, "b": 1.0, "c": 0.5, "d": null, "e": NaN, "f": true, "g": [1]}', "t.jsonl")
    assert list(rows[0].values()) == ["1", "1", "0.5", "", "", "true", "[1]"]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("image,caption\na.png,fine\nb.png,CT, axial\n", "line 3: 3 cells under 2"),
        ('image,caption\na.png,"open\nb.png,x\n', "line 2: a cell opens with a double quote"),
        ("image,label,Label\na,b,c\n", "more than one column named 'label'"),
        ('{"image": "a"}\n{"image": \n', "line 2: not a JSON object"),
        ('[{"image": "a"}]', "one whole object on each line"),
        (b"PK\x03\x04...", "workbook"),
        ("image,label\na.png,細胞、組織\n".encode("cp932"), "Save it as UTF-8"),
        (CLEAN.encode("utf-16-le"), "Save it as UTF-8"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_cause(tmp_path, data, message):
    with pytest.raises(FigclsError, match=message):
        read(tmp_path, data)


def test_formulas_stay_text_and_numbers_stay_numbers(tmp_path):
    formulas = ["=1+1", "+cmd", "-2+3", "@SUM(A1)", "\t=1", " =1", "'=1", "-", "-1\n=2"]
    others = ["-1", "+2.5", "-1e-05", "a=b", "'tis", "01"]
    rows = [{"id": "x", "=note": cell} for cell in formulas + others]
    write_table(tmp_path / "t.csv", rows, ["id", "=note"])
    with (tmp_path / "t.csv").open(newline="") as file:
        assert [row["'=note"] for row in csv.DictReader(file)] == [f"'{cell}" for cell in formulas] + others
    assert read_table(tmp_path / "t.csv") == rows


@given(st.text("'=+-@ \t1.ea", max_size=5))
def test_unescape_undoes_escape(cell):
    assert unescape(escape(cell)) == cell


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".jsonl"])
@given(cells=st.lists(st.text("'=-\",;\t\r\n |é細1a", max_size=8) | st.text(), min_size=1, max_size=4))
def test_any_text_comes_back(tmp_path_factory, suffix, cells):
    path = tmp_path_factory.mktemp("table") / f"t{suffix}"
    rows = [{"id": str(index), "caption": cell} for index, cell in enumerate(cells)]
    write_table(path, iter(rows), ["id", "caption"])
    assert read_table(path) == rows


def test_other_programs_read_what_is_written(tmp_path):
    rows = [{"id": "é", "confidence": np.float64(0.25), "error": None, "other": 1}, {"id": "b", "confidence": np.nan}]
    write_table(tmp_path / "t.csv", rows, ["id", "confidence", "error"])
    assert (tmp_path / "t.csv").read_bytes() == "id,confidence,error\r\né,0.25,\r\nb,,\r\n".encode("utf-8-sig")
    assert pd.read_csv(tmp_path / "t.csv")["id"].tolist() == ["é", "b"]
    write_table(tmp_path / "t.jsonl", [{"n": np.int64(3), "p": np.float32(0.5), "q": np.nan}], "npq")
    assert (tmp_path / "t.jsonl").read_text() == '{"n": 3, "p": 0.5, "q": null}\n'


def test_a_failed_write_leaves_the_old_file(tmp_path):
    def rows():
        yield {"id": "new"}
        raise KeyboardInterrupt

    (tmp_path / "t.csv").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_table(tmp_path / "t.csv", rows(), ["id"])
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("block", [8, 12, 64])
def test_a_table_that_is_read_in_pieces_is_read_whole(encoding, block, tmp_path, monkeypatch):
    """The first letter that tells the encoding may come late, and lie across two pieces."""
    monkeypatch.setattr("figcls.data.text_files.BLOCK", block)
    captions = ["plain"] * 20 + ["é" * n + " µm" for n in range(9)]
    (tmp_path / "t.csv").write_bytes("\n".join(["caption", *captions]).encode(encoding))
    assert read_table(tmp_path / "t.csv") == [{"caption": caption} for caption in captions]
