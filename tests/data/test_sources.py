import unicodedata
from dataclasses import replace
from pathlib import Path

import pytest

from figcls.data.figure import Figure
from figcls.data.sources import read_figures
from figcls.data.sources.manifest import manifest_columns, manifest_row
from figcls.data.tables import write_table
from figcls.errors import FigclsError


def make(folder, *names, content=""):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode())
    return folder / names[0]


def summary(paths, **options):
    return [(figure.id, figure.label, figure.split) for figure in read_figures(paths, **options)]


def test_class_folders(tmp_path):
    make(tmp_path, "01/a.JPG", "NA/deep/er/b.png", "loose.tif", "unlabelled/c.png")
    make(tmp_path, "NA/.DS_Store", "NA/._b.jpg", "NA/Thumbs.db", "NA/notes.txt", "__MACOSX/x.png", ".git/x.png")
    make(tmp_path, "01/IM0001", "01/1.2.840.5", "01/DICOMDIR", content="\0" * 128 + "DICM")
    (tmp_path / "NA" / "loop").symlink_to(tmp_path)
    assert [row[:2] for row in summary(tmp_path)] == [
        ("01/1.2.840.5", "01"),
        ("01/IM0001", "01"),
        ("01/a.JPG", "01"),
        ("NA/deep/er/b.png", "NA"),
        ("loose.tif", None),
        ("unlabelled/c.png", None),
    ]


def test_split_folders(tmp_path):
    make(tmp_path, "Train/CT/a.png", "validation/CT/b.png", "test/MR/c.png", "test/d.png", "US/test/e.png", "US/f.png")
    assert {Path(name).stem: rest for name, *rest in summary(tmp_path)} == {
        "a": ["CT", "train"],
        "b": ["CT", "val"],
        "c": ["MR", "test"],
        "d": [None, "test"],
        "e": ["US", "test"],
        "f": ["US", None],
    }
    assert summary(tmp_path / "Train") == [("CT/a.png", "CT", None)]
    assert [row[2] for row in summary([tmp_path / "Train", tmp_path / "test"])] == ["train", "test", "test"]


def test_a_lone_images_folder_is_no_class(tmp_path):
    make(tmp_path, "images/a.png", "images/CT/b.png")
    assert [row[1] for row in summary(tmp_path)] == ["CT", None]
    make(tmp_path, "tables/c.png")
    assert [row[1] for row in summary(tmp_path)] == ["images", "images", "tables"]


def test_several_sources_keep_their_order_and_distinct_ids(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    make(tmp_path, "b/CT/1.png", "a/CT/1.png", "one.png")
    figures = read_figures(["~/b", "~/one.png", tmp_path / "a", tmp_path / "b"])
    assert [figure.image for figure in figures] == [tmp_path / n for n in ("b/CT/1.png", "one.png", "a/CT/1.png")]
    assert [figure.label for figure in figures] == ["CT", None, "CT"]
    assert len({figure.id for figure in figures}) == 3


def test_a_manifest_keeps_every_row(tmp_path):
    decomposed = unicodedata.normalize("NFD", "Fälle")
    image = make(tmp_path, f"{decomposed}/a.png")
    text = f"Image;Label;Group;Split;Age\nFälle\\a.png; {decomposed} ;p 1;Training;7\n;CT;;;\n/x/absent.png;;;TEST;\n"
    first, blank, absent = read_figures(make(tmp_path, "m.csv", content=text))
    assert first.image.samefile(image)
    assert (first.label, first.group, first.split, first.columns["Age"]) == ("Fälle", "p 1", "train", "7")
    assert replace(blank, columns={}) == Figure("row 2", label="CT")
    assert (absent.image, absent.label, absent.split) == (Path("/x/absent.png"), None, "test")


def test_labels_come_from_the_chosen_column_and_never_from_guesses(tmp_path):
    path = make(tmp_path, "m.csv", content="caption,Plane,predicted\nsome text,axial,CT\n")
    assert summary(path) == [("row 1", None, None)]
    assert summary(path, label="plane") == [("row 1", "axial", None)]
    with pytest.raises(FigclsError, match=r"no column 'region'.*caption, Plane, predicted"):
        read_figures(path, "region")
    with pytest.raises(FigclsError, match="never labels"):
        read_figures(path, " Predicted")
    with pytest.raises(FigclsError, match="not a manifest"):
        read_figures(make(tmp_path, "CT/a.png").parent.parent, "plane")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no rows"),
        ("scan,kind\na.png,CT\n", "column 'image'.*scan, kind.*data.image=NAME"),
        ("image,split\na.png,holdout\n", r"split of a\.png is 'holdout'"),
    ],
)
def test_unusable_manifests(tmp_path, content, message):
    with pytest.raises(FigclsError, match=message):
        read_figures(make(tmp_path, "m.csv", content=content))


def test_nothing_to_read(tmp_path):
    for paths, message in [
        (tmp_path, "no images"),
        (tmp_path / "x", "does not exist"),
        ([], "No data"),
        ("", "No data"),
    ]:
        with pytest.raises(FigclsError, match=message):
            read_figures(paths)


def test_a_folder_with_a_manifest_stands_for_it(tmp_path, caplog):
    make(tmp_path, "panels/a.png", "whole/a.png")
    make(tmp_path, "manifest.csv", content="id,image,parent\nx,panels/a.png,whole/a.png\n")
    assert summary(tmp_path) == [("x", None, None)]
    assert not caplog.messages
    make(tmp_path, "new.png")
    assert len(read_figures(tmp_path)) == 1
    assert "does not list 1 of the images in its folder, such as new.png" in caplog.text
    make(tmp_path, "manifest.csv", content="series,size\n1,2\n")
    assert len(read_figures(tmp_path)) == 3


def test_the_spellings_of_a_class_are_one_and_the_run_says_so(tmp_path, caplog):
    labels = ["ct", "CT", "CT", "1.0", "1", "01", "1.10", "1.1"]
    path = make(tmp_path, "m.csv", content="image,label\n" + "".join(f"a,{label}\n" for label in labels))
    assert [figure.label for figure in read_figures(path)] == ["CT"] * 3 + ["1", "1", "01", "1.10", "1.1"]
    assert "'ct' is taken as 'CT'" in caplog.text and "'1.0' is taken as '1'" in caplog.text
    assert [figure.label for figure in read_figures(path, classes=["Ct"])][:3] == ["Ct"] * 3
    assert [figure.label for figure in read_figures(path, classes=["CT", "ct"])][:3] == labels[:3]


@pytest.mark.parametrize("name", ["out.csv", "link/out.tsv", "data/out.jsonl"])
@pytest.mark.parametrize("relative", [True, False])
def test_a_written_manifest_reads_back(tmp_path, name, relative):
    (tmp_path / "far" / "away").mkdir(parents=True)
    (tmp_path / "link").symlink_to(tmp_path / "far" / "away")
    text = "Note,image,label,caption,fulltext_file,group\n=1,-a.png,-,@x,../t.txt,01\n,,,only text,,\n"
    figures = read_figures([make(tmp_path, "data/m.csv", content=text), make(tmp_path, "f/test/CT/b.png").parents[2]])
    figures[0].split = "val"
    path = tmp_path / name
    rows = [manifest_row(figure, path.parent if relative else None) for figure in figures]
    assert Path(rows[0]["image"]).is_absolute() != relative
    columns = manifest_columns(figures)
    assert columns == ["id", "Note", "image", "label", "caption", "fulltext_file", "group", "split"]
    write_table(path, rows, columns)
    again = read_figures(path)
    assert [replace(figure, columns={}) for figure in again] == [replace(figure, columns={}) for figure in figures]
    assert again[0].columns["Note"] == "=1"


def test_another_label_column_does_not_overwrite_the_users(tmp_path):
    path = make(tmp_path, "m.csv", content="image,label,plane\na.png,CT,axial\nb.png,,coronal\n")
    rows = [manifest_row(figure, tmp_path) for figure in read_figures(path, "plane")]
    assert [(row["label"], row["plane"]) for row in rows] == [("CT", "axial"), ("", "coronal")]


def test_a_panels_parent_figure_is_found_from_another_folder(tmp_path):
    figures = read_figures(make(tmp_path, "data/m.csv", content="image,parent\na.png,whole\\a.png\nb.png,Radiology\n"))
    assert [manifest_row(figure, tmp_path)["parent"] for figure in figures] == ["data/whole/a.png", "Radiology"]
    assert manifest_row(figures[0], None)["parent"] == str(tmp_path / "data/whole/a.png")


def test_text(tmp_path):
    plain = make(tmp_path, "a.txt", content="Plain µ.")
    jats = make(tmp_path, "a.nxml", content="<article><body><p>H<sub>2</sub>O</p></body></article>")
    assert Figure("x").text("caption") == Figure("x").text("fulltext") == ""
    assert Figure("x", caption="c", fulltext="own", fulltext_file=plain).text("fulltext") == "own"
    assert Figure("x", fulltext_file=jats).text("fulltext") == "H2O"
    first = Figure("x", fulltext_file=plain).text("fulltext")
    assert first == "Plain µ."
    assert Figure("y", fulltext_file=plain).text("fulltext") is first
    plain.write_text("Changed since.")
    assert Figure("x", fulltext_file=plain).text("fulltext") == "Changed since."
    for path in (tmp_path / "absent.txt", tmp_path, make(tmp_path, "a.pdf", content="%PDF-1.4 stream")):
        with pytest.raises(FigclsError, match=path.name):
            Figure("x", fulltext_file=path).text("fulltext")


def test_real_sets(shared):
    figures = read_figures(shared / "data" / "modalities")
    assert [sum(figure.split == split for figure in figures) for split in ("train", "test")] == [1222, 427]
    assert len({figure.label for figure in figures}) == 18
    figures = read_figures(shared / "data" / "medpix" / "manifest.csv", "region")
    assert (len(figures), len({figure.label for figure in figures})) == (1408, 5)
    assert all(figure.image.exists() for figure in figures)
