"""Manifests as people have them: other column names, workbooks, R's gaps, old encodings and moved folders."""

import csv
import io
import json
import os
import sys
from contextlib import suppress
from pathlib import Path

import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from figcls.data.sources import read_figures
from figcls.data.sources.manifest import TableOptions, manifest_columns, manifest_row
from figcls.data.tables import write_table
from figcls.errors import FigclsError


def make(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / next(iter(files))


def read(path, *arguments, **options):
    return [(f.image and f.image.name, f.label, f.caption) for f in read_figures(path, *arguments, **options)]


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"strings_to_formulas": False}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, cells in enumerate(rows):
                sheet.write_row(number, 0, cells)
    return path


@pytest.mark.parametrize("image", ["filename", "File Name", "file", "path", "image_path", "my scan"])
def test_usual_column_names(tmp_path, image):
    path = make(tmp_path, {"m.csv": f"{image},Class,text\na.png,CT,Axial\n", "a.png": ""})
    assert read(path) == [("a.png", "CT", "Axial")]


def test_of_several_columns_the_one_that_leads_to_images_counts(tmp_path):
    path = make(tmp_path, {"m.csv": "filename,path,file,caption\na.png,x/a.png,a.pdf,t\n", "x/a.png": "", "a.pdf": "%"})
    assert read_figures(path)[0].image == tmp_path / "x/a.png"
    assert read(make(tmp_path, {"m.csv": "file,caption\na.pdf,t\n"})) == [(None, None, "t")]
    assert read(make(tmp_path, {"m.csv": "file,caption\nIM01,t\n"})) == [("IM01", None, "t")]


def test_settings_name_other_columns(tmp_path):
    path = make(tmp_path, {"m.csv": "image,Crop,legend,caption\na.png,b.png,Blot,x\n"})
    assert read(path, options=TableOptions(image="crop", caption="legend")) == [("b.png", None, "Blot")]
    with pytest.raises(FigclsError, match="no column 'thumb'"):
        read(path, options=TableOptions(image="thumb"))
    with pytest.raises(FigclsError, match="never labels"):
        read(path, "out_of_fold")


def test_a_workbook(tmp_path):
    rows = [["My figures"], [], ["Image", "label", "caption"], ["a.png", 1, "=5 µm"], [], ["b.png", "01", 0.5]]
    path = workbook(tmp_path / "m.xlsx", notes=[["Read me", "first"]], figures=rows)
    assert read(path) == [("a.png", "1", "=5 µm"), ("b.png", "01", "0.5")]
    with pytest.raises(FigclsError, match="sheets 'one' and 'two'"):
        read(workbook(path, one=rows, two=rows))
    with pytest.raises(FigclsError, match="cannot be read as a workbook"):
        read(make(tmp_path, {"m.xlsx": path.read_bytes()[:500]}))
    assert read(make(tmp_path, {"m.xls": "image\tlabel\na.png\tCT\n"})) == [("a.png", "CT", None)]


def test_a_cell_that_is_merged_over_rows_stands_in_each(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "m.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("B2", ["image", "a.png", "b.png", "c.png"])
        sheet.write("C2", "label")
        sheet.merge_range("C3:C4", "CT")
    assert [label for _, label, _ in read(tmp_path / "m.xlsx")] == ["CT", "CT", None]


def test_hugging_faces_metadata(tmp_path):
    files = {"train/metadata.csv": "file_name,label,text\na.png,CT,Axial\n", "train/a.png": "", "test/MR/b.png": ""}
    make(tmp_path, files | {"test/metadata.jsonl": '{"file_name": "MR/b.png", "text": "T2"}'})
    found = {f.id: (f.label, f.caption, f.split) for f in read_figures(tmp_path)}
    assert found == {"train/a.png": ("CT", "Axial", "train"), "test/MR/b.png": ("MR", "T2", "test")}
    make(tmp_path, {"test/metadata.jsonl": '{"scanner": 1}'})
    assert read(tmp_path / "test") == [("b.png", "MR", None)]


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ('"","image","label"\n"1","a.png",NA\n"2","b.png","NA"\n"3","c.png","CT"\n', [None, "NA", "CT"]),
        ('image;label\na.png;"CT"\nb.png;NA\n', ["CT", None]),
        ('"image","label"\n"a.png",1\n"b.png",NA\n', ["1", None]),
        ('image,label,caption\na.png,NA,"a, b"\nb.png,CT,x\n', ["NA", "CT"]),
    ],
)
def test_a_bare_na_among_quoted_cells_is_a_gap(tmp_path, text, labels, caplog):
    assert [label for _, label, _ in read(make(tmp_path, {"m.csv": text}))] == labels
    assert ("as R writes" in caplog.text) == (None in labels)


@pytest.mark.parametrize(("encoding", "label"), [("cp1251", "КТ"), ("gbk", "超声"), ("shift_jis", "細胞")])
def test_an_old_encoding_is_not_guessed(tmp_path, encoding, label):
    path = make(tmp_path, {"m.csv": f"image,label\na.png,{label}\n".encode(encoding)})
    with pytest.raises(FigclsError, match=r"data\.encoding=NAME"):
        read(path)
    assert read(path, options=TableOptions(encoding=encoding)) == [("a.png", label, None)]
    make(tmp_path, {"m.csv": f"image,label\na.png,{label}\n"})
    assert read(path, options=TableOptions(encoding=encoding)) == [("a.png", label, None)]
    with pytest.raises(FigclsError, match="no encoding 'x'"):
        read(path, options=TableOptions(encoding="x"))


@pytest.mark.parametrize("old", ["/home/ann/study", "C:\\Users\\Ann\\study"])
def test_a_folder_that_moved_with_its_labels(tmp_path, old):
    text = f"image,parent,fulltext_file\n{old}/figures/CT/1.png,{old}/figures/1.png,{old}/t.txt\n{old}/figures/2.png\n"
    path = make(tmp_path, {"labels.csv": text, "figures/CT/1.png": "", "figures/2.png": "", "1.png": "", "t.txt": ""})
    first, second = read_figures(path)
    assert (first.image, second.image) == (tmp_path / "figures/CT/1.png", tmp_path / "figures/2.png")
    assert (first.fulltext_file, first.columns["parent"]) == (tmp_path / "t.txt", str(tmp_path / "figures/1.png"))


def test_one_file_of_the_same_name_is_no_move(tmp_path):
    path = make(tmp_path, {"labels.csv": "image\n/gone/1.png\n/gone/2.png\n/gone/3.png\n", "1.png": ""})
    assert read_figures(path)[0].image == Path("/gone/1.png")


@pytest.mark.parametrize(
    ("names", "splits"),
    [
        (["labels.csv", "test.csv"], [None, "test"]),
        (["train_labels.csv", "testSet.csv", "val2.csv"], ["train", "test", "val"]),
        (["train/labels.csv", "test/labels.csv"], ["train", "test"]),
        (["train_set/CT/a.png", "test_set/CT/a.png"], ["train", "test"]),
        (["latest.csv", "train_test.csv"], [None, None]),
        (["train1.csv", "train2.csv"], [None, None]),
    ],
)
def test_a_source_named_as_a_split_is_that_split(tmp_path, names, splits):
    make(tmp_path, dict.fromkeys(names, "caption\nx\n"))
    sources = [tmp_path / name.removesuffix("/CT/a.png") for name in names]
    assert [figure.split for figure in read_figures(sources)] == splits


def test_split_folders_may_say_set_but_a_class_may_say_test(tmp_path):
    make(tmp_path, dict.fromkeys(["Training_set/skin test/a.png", "test_set/CT/b.png"], ""))
    assert [(f.label, f.split) for f in read_figures(tmp_path)] == [("skin test", "train"), ("CT", "test")]


def test_folders_are_labels_only_where_classes_are_meant(tmp_path):
    make(tmp_path, {"PMC100/a.png": "", "ct/b.png": ""})
    assert [label for _, label, _ in read(tmp_path, classes=["CT"], class_folders=False)] == [None, "CT"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such names")
def test_latin_1_names_and_links_to_themselves(tmp_path):
    image = make(tmp_path / "set", {os.fsdecode(b"F\xe4lle/a.png"): ""})
    for name in ("loop", "loop.png"):
        (image.parent / name).symlink_to(name)
    figures = read_figures(tmp_path / "set")
    assert [(f.image.name, f.label) for f in figures] == [("a.png", "Fälle"), ("loop.png", "Fälle")]
    write_table(tmp_path / "m.csv", [manifest_row(figures[0], tmp_path)], manifest_columns(figures))
    assert read_figures(tmp_path / "m.csv")[0].image == image


def test_deeply_nested_json(tmp_path):
    with pytest.raises(FigclsError, match="line 1"):
        read(make(tmp_path, {"m.jsonl": '{"image": ' + "[" * 200_000}))


CELLS = st.text("ab ,;\t\"'\n=é細", min_size=1, max_size=8).filter(lambda cell: cell.strip() and cell[0] != "'")


@settings(max_examples=100)
@given(
    rows=st.lists(
        st.tuples(st.sampled_from(["a.png", "x y/b.jpg"]), st.sampled_from(["CT", "01", ""]), CELLS), min_size=1
    ),
    names=st.tuples(*map(st.sampled_from, [["image", "File"], ["label", "CLASS"], ["Caption", "text"]])),
    order=st.permutations(range(3)),
    delimiter=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_a_manifest_reads_the_same_however_it_is_written(
    tmp_path_factory, rows, names, order, delimiter, quoting, encoding
):
    writer = csv.writer(text := io.StringIO(), delimiter=delimiter, quoting=quoting)
    writer.writerows([cells[index] for index in order] for cells in (names, *rows))
    path = make(tmp_path_factory.mktemp("manifest"), {"m.csv": text.getvalue().encode(encoding)})
    assert read(path) == [(Path(image).name, label or None, caption.strip()) for image, label, caption in rows]


PIECES = ["image", "file", "label", "split", "parent", "fulltext_file", "NA", "a.png", "~x/", "/", "\\", "x" * 300]
PIECES += [*',;\t"\n\r\0 é', '{"image": ', '"\\ud800"', "}", "[", "\ufeff"]


@settings(max_examples=400)
@given(
    st.sampled_from(["", "image,label\n", "file,parent,fulltext_file\n", '"label","image"\n']),
    st.lists(st.sampled_from(PIECES), max_size=12).map("".join).map(str.encode) | st.binary(max_size=20),
)
def test_any_bytes_give_figures_that_can_be_used_or_a_message(tmp_path_factory, header, body):
    folder = tmp_path_factory.mktemp("manifest")
    with suppress(FigclsError):
        figures = read_figures(make(folder, {"m.csv": header.encode() + body}))
        for figure in figures:
            json.dumps(figure.label, ensure_ascii=False).encode()
            with suppress(OSError):
                Path(figure.image or "").stat()
            figure.text("fulltext")
        write_table(folder / "out.csv", [manifest_row(f, folder) for f in figures], manifest_columns(figures))
        assert len(read_figures(folder / "out.csv")) == len(figures)
