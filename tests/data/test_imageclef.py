import shutil

import pytest

from figcls.data.sources import read_figures, read_imageclef2016
from figcls.data.sources.imageclef import figure_id
from figcls.data.sources.imageclef_text import read_captions, read_labels
from figcls.data.taxonomy import CLASS_NAMES, spell_out
from figcls.errors import FigclsError

TRAIN, TEST = "2016/SubfigureClassificationTraining2016", "2016/SubfigureClassificationTest2016"
FILES = {
    f"{TRAIN}/DMFL/ar1-2-1.jpg": "",
    f"{TRAIN}/GFIG/ar1-2-10.jpg": "",
    f"{TRAIN}/GFIG/Thumbs.db": "",
    f"{TEST}/DRP2011-927852-001-2.jpg": "",
    f"{TEST}GT.csv": "DRP2011-927852-001-2 DRCT\nlost-1-1 GTAB\n",
    "2016/CompoundFigureDetectionTraining2016-Captions.txt": 'ar1-2\t"Halo" cells, 5 µm\n',
    "2016/CompoundFigureDetectionTest2016-Captions.csv": "DRP2011-927852.001\tAxial CT\n",
    "2016/CompoundFigureDetectionTest2016/COMP/DRP2011-927852.001.jpg": "",
    "2013/ImageCLEF2013TrainingSet/DRUS/old-1.jpg": "",
    "2013/ImageCLEF2013TrainingSet/COMP/old-2.jpg": "",
    "2013/ImageCLEFTestSetGROUNDTRUTH/GGEL/old-3.jpg": "",
    "2013/articles.xml": """<articles><article doi="10.1/old"><title>T</title><abstract>A</abstract>
        <fulltext>F</fulltext><figures><figure iri="old-1"><caption>Sono<i>gram</i></caption></figure>
        <figure iri="old-3"><caption>Blot</caption></figure></figures></article></articles>""",
    "texts/PMC1/main.nxml": """<!DOCTYPE article SYSTEM "absent.dtd">
        <article xmlns:xlink="http://www.w3.org/1999/xlink"><front><article-meta>
        <article-id pub-id-type="doi">10.1/new</article-id></article-meta></front><body><p>Body</p>
        <fig><graphic xlink:href="DRP2011-927852.001"/></fig>
        <fig><caption><title>5&nbsp;rows.</title><p>More</p></caption><graphic xlink:href="lost-1.tif"/></fig>
        </body></article>""",
}


@pytest.fixture
def root(tmp_path):
    for name, content in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content, "utf-8")
    return tmp_path


def test_the_papers_sets_are_assembled(root):
    figures = read_imageclef2016(root)
    assert [(f.id, f.label, f.split, f.group, f.caption) for f in figures] == [
        ("ar1-2-1", "DMFL", "train", "ar1-2", '"Halo" cells, 5 µm'),
        ("ar1-2-10", "GFIG", "train", "ar1-2", '"Halo" cells, 5 µm'),
        ("old-1", "DRUS", "train", "10.1/old", "Sonogram"),
        ("old-3", "GGEL", "train", "10.1/old", "Blot"),
        ("DRP2011-927852-001-2", "DRCT", "test", "10.1/new", "Axial CT"),
        ("lost-1-1", "GTAB", "test", "10.1/new", "5 rows. More"),
    ]
    assert [f.text("fulltext")[:5] for f in figures] == ["", "", "T A F", "T A F", "Body ", "Body "]
    assert [f.image.exists() for f in figures] == [True] * 5 + [False]
    assert read_figures(root) == figures == read_figures([root / "texts", root / "2016", root / "2013"])


def test_parts_alone(root):
    assert [(f.id, f.split) for f in read_figures(root / "2013")] == [("old-1", "train"), ("old-3", "test")]
    assert [(f.split, bool(f.caption)) for f in read_figures(root / TRAIN)] == [(None, True)] * 2
    assert [f.label for f in read_figures(root / TEST)] == ["DRCT", "GTAB"]
    assert read_figures(root / f"{TEST}GT.csv") == read_figures(root / TEST)


def test_test_labels_in_class_folders(root):
    (root / f"{TEST}GT.csv").unlink()
    shutil.copytree(root / TEST, root / f"{TEST}GT" / "DRMR")
    assert [f.label for f in read_figures(root) if f.split == "test"] == ["DRMR"]


def test_missing_parts_are_named(root, caplog):
    read_imageclef2016(root / "2016")
    assert "also trains on ImageCLEF2013TrainingSet and ImageCLEFTestSetGROUNDTRUTH" in caplog.text
    assert "2 of the 2 ImageCLEF test figures have no full text" in caplog.text
    with pytest.raises(FigclsError, match="lacks SubfigureClassificationTraining2016, SubfigureClassificationTest2016"):
        read_imageclef2016(root / "2013")


@pytest.mark.parametrize("kept", [0, 200])
def test_damaged_xml_is_noted(root, caplog, kept):
    (root / "2013/articles.xml").write_text(FILES["2013/articles.xml"][:kept])
    assert len(read_figures(root / "2013")) == 2
    assert "articles.xml" in caplog.text


@pytest.mark.parametrize(
    ("panel", "figure"),
    [
        ("11373_2007_9226_Fig1_HTML-10", "11373_2007_9226_Fig1_HTML"),
        ("1471-2105-6-S2-S11-7_1", "1471-2105-6-S2-S11-7"),
        ("IJBI2010-535329-1.015", "IJBI2010-535329.015"),
        ("IJBI2010-308627-003-8", "IJBI2010-308627.003"),
        ("1471-2105-10-129-6", "1471-2105-10-129"),
    ],
)
def test_figure_ids(panel, figure):
    assert figure_id(panel) == figure


@pytest.mark.parametrize("text", ["a-1 DRCT", "Labels\nid;class\r\n;\na-1.jpg;drct;", '"DRCT","a-1"'])
def test_label_files(tmp_path, text):
    (tmp_path / "gt").write_text(text)
    assert read_labels(tmp_path / "gt") == [("a-1", "DRCT")]


def test_an_unknown_code_is_refused(tmp_path):
    (tmp_path / "gt").write_text("a-1-1 DRTC\na-1-2 DRCT\n")
    with pytest.raises(FigclsError, match=r"line 1.*DRTC"):
        read_labels(tmp_path / "gt")


@pytest.mark.parametrize(
    "text", ['a-1\tCT, 5" µ\r\n\r\nb-1\t"x', 'a-1;"CT, 5"" µ";;\nb-1;"""x"\n', '"a-1","CT, 5"" µ\n"\n"b-1","""x"']
)
def test_caption_files(tmp_path, text):
    (tmp_path / "captions").write_bytes(text.encode("cp1252"))
    assert read_captions(tmp_path / "captions") == [("a-1", 'CT, 5" µ'), ("b-1", '"x')]


def test_class_names():
    assert len(CLASS_NAMES) == 30
    assert (spell_out("DRCT"), spell_out("axial")) == ("DRCT computed tomography", "axial")


def test_every_real_test_panel_finds_its_caption(shared):
    figures = read_figures(shared / "data" / "imageclef2016")
    assert sum(figure.split == "train" for figure in figures) == 6776
    expected = read_figures(shared / "data" / "imageclef2016" / "captions.csv")
    assert {(f.id, f.label, f.group, f.caption) for f in figures if f.split == "test"} == {
        (f.id, f.label, f.group, f.caption) for f in expected
    }
