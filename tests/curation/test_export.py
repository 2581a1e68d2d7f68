"""`figcls export`, with each format opened by its real reader, and read back by figcls."""

import io
import os
import re
import tarfile
import tracemalloc
from pathlib import Path

import datasets
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pydicom
import pytest
import webdataset
from curation.review_support import mean_colours
from PIL import Image, PngImagePlugin
from support import figcls, train, try_training
from torchvision.datasets import ImageFolder

from figcls.curation.export import export
from figcls.curation.export.formats import layout
from figcls.curation.export.formats.folders import folder_names
from figcls.curation.export.licences import licence_code
from figcls.curation.extract.store import BOX
from figcls.data import text_files
from figcls.data.images.reader import open_image
from figcls.data.sources import read_figures
from figcls.data.tables import read_table, write_table
from figcls.errors import FigclsError, ImageError

FORMATS = "parquet", "webdataset", "folders"
CREDIT = {"title": "Gels", "authors": "Li X; Roy B", "year": "2020", "doi": "10.1/x", "figure_label": "Fig. 2."}
SORTED = {"label": "", "predicted": "GGEL", "confidence": "0.95", "doubtful_cut": "False", "error": "", **CREDIT}
SORTED |= {"licence": "CC BY", "sorted_by": "pretrained"}


def picture(seed, side=32):
    cells = np.random.default_rng(seed).integers(0, 256, (6, 6, 3), np.uint8)
    return Image.fromarray(cells).resize((side, side), Image.Resampling.BICUBIC)


def table(path, rows):
    write_table(path, rows, list(dict.fromkeys(name for row in rows for name in row)))
    return path


def sorted_folder(folder, **rows):
    """A folder like that of `sort`. Each keyword is an id, with the cells that differ from SORTED."""
    (folder / "panels").mkdir(parents=True, exist_ok=True)
    for seed, name in enumerate(rows):
        if not (path := folder / f"panels/{name}.png").exists():
            picture(seed).save(path)
    table(folder / "manifest.csv", [{"id": n, "image": f"panels/{n}.png"} | SORTED | own for n, own in rows.items()])
    return folder


def rows_of(out):
    return {figure.id: figure.columns for figure in read_figures(out)}


def load(out, **options):
    return datasets.load_dataset(str(out), cache_dir=str(out.parent / "hf"), **options)


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    monkeypatch.setattr("datasets.config.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("gc.collect", lambda: 0)  # a command's tidying at its start, which is slow among tests


@pytest.fixture
def source(tmp_path):
    panel = {"panel": "A", "subcaption": "A blot.", "caption": "=Liver. (A) A blot.", "parent": "images/whole.jpg"}
    panel |= {"x0": "0", "y0": "4", "x1": "32", "y1": "36", "mouse": "007", "credit": "mine", "file_name": "x.tif"}
    panel |= {"licence_url": "https://creativecommons.org/licenses/by/4.0/"}
    return sorted_folder(
        tmp_path / "sorted", a=panel, b={"label": "DMFL", "predicted": "GFIG"}, c={"predicted": "DMLI", "year": ""}
    )


def test_datasets_opens_the_parquet_with_pictures_class_names_and_credit(source, tmp_path):
    assert figcls("export", source, "--out", tmp_path / "set") == 0
    figures = load(tmp_path / "set", split="train")
    assert figures.features["best_class"].names == figures.features["label"].names == ["DMFL", "DMLI", "GGEL"]
    assert figures.features["predicted"].names == ["DMFL", "DMLI", "GGEL", "GFIG"]
    assert [(r["label"], r["predicted"], r["best_class"], r["class_source"]) for r in figures] == [
        (None, 2, 2, "model"),
        (0, 3, 0, "person"),
        (None, 1, 1, "model"),
    ]
    first = figures[0]
    assert np.array_equal(first["image"], picture(0))
    assert first["credit"] == (
        "Fig. 2, panel A. Li X; Roy B (2020). Gels. https://doi.org/10.1/x. "
        "CC BY (https://creativecommons.org/licenses/by/4.0/). Cut from the figure."
    )
    carried = {"year": 2020, "y1": 36, "confidence": 0.95, "doubtful_cut": False, "mouse": "007", "parent": "whole"}
    carried |= {"input_credit": "mine", "subcaption": "A blot.", "caption": "=Liver. (A) A blot.", "doi": "10.1/x"}
    assert {name: first[name] for name in carried} == carried


def test_webdataset_opens_the_shards(source, tmp_path, monkeypatch):
    monkeypatch.setattr(layout, "SHARD", (2, 2**28))
    export(source, tmp_path / "set", "webdataset")
    shards = sorted(map(str, (tmp_path / "set/data").iterdir()))
    samples = list(webdataset.WebDataset(shards, shardshuffle=False).decode("pil").to_tuple("png", "cls", "json"))
    assert len(shards) == 2 and [(cls, row["label"]) for _, cls, row in samples] == [(2, None), (0, "DMFL"), (1, None)]
    assert all(np.array_equal(image, picture(seed)) for seed, (image, *_) in enumerate(samples))


def test_image_folder_opens_the_folders(source, tmp_path):
    export(source, tmp_path / "set", "folders")
    figures = ImageFolder(tmp_path / "set/images")
    assert figures.classes == ["DMFL", "DMLI", "GGEL"] and np.array_equal(figures[0][0], picture(1))
    assert ",'=Liver." in (tmp_path / "set/figures.csv").read_text()
    assert np.array_equal(open_image(read_figures(tmp_path / "set/figures.csv")[2].image), picture(2))


@pytest.mark.parametrize("format", FORMATS)
def test_the_cards_example_runs_and_datasets_finds_the_splits(format, tmp_path):
    """The first rows lack a label, from which a reader would guess that the column is empty."""
    rows = {f"p{n}": {"group": f"g{n}", "file_name": "x"} for n in range(6)} | {"late": {"label": "test tube"}}
    rows |= {"held": {"label": "GGEL", "split": "test", "group": "g5"}}
    export(sorted_folder(tmp_path / "sorted", **rows), out := tmp_path / "set", format)
    example = re.search(r"```python\n(.*)```", (out / "README.md").read_text(), re.S)[1]
    example = example.replace("FOLDER", out.as_posix()).replace("split=", "cache_dir=cache, split=")
    exec(example, names := {"cache": str(tmp_path / "hf")})
    assert np.asarray(names["image"]).shape == (32, 32, 3)
    loaded = load(out)
    ids = {split: [row.get("json", row)["id"] for row in own] for split, own in loaded.items()}
    assert ids == {"train": ["p0", "p1", "p2", "p3", "p4", "late"], "test": ["p5", "held"]}
    assert np.array_equal(loaded["test"][1]["png" if format == "webdataset" else "image"], picture(7))
    assert {f.id for f in read_figures(out) if f.split == "test"} == {"p5", "held"}


@pytest.mark.parametrize("format", FORMATS)
def test_a_models_answer_never_comes_back_as_a_label(format, source, tmp_path):
    export(source, out := tmp_path / "set", format)
    figures = read_figures(out)
    assert [(f.id, f.label, f.columns["predicted"], f.split) for f in figures] == [
        ("a", None, "GGEL", None),
        ("b", "DMFL", "GFIG", None),
        ("c", None, "DMLI", None),
    ]
    assert all(np.array_equal(open_image(f.image), picture(seed)) for seed, f in enumerate(figures))
    with pytest.raises(FigclsError, match="never labels"):
        read_figures(out, "best_class")
    export(out, tmp_path / "again", format)
    assert list(rows_of(tmp_path / "again")["a"]) == list(figures[0].columns)
    if format == "folders":
        (out / "images/metadata.parquet").unlink()
        assert [figure.label for figure in read_figures(out / "images")] == ["DMFL", None, None]


def test_each_filter_takes_its_rows_and_says_so(tmp_path, capsys):
    source = sorted_folder(
        tmp_path / "sorted",
        kept={"predicted": "DMLI", "confidence": "0,9"},
        confirmed={"label": "ggel", "confidence": "0.1", "doubtful_cut": "WAHR"},
        aside={"skip": "x", "label": "GGEL"},
        failed={"error": "no answer"},
        missing={"image": "gone.png"},
        retracted={"retracted": "TRUE", "label": "GGEL"},
        fragment={"doubtful_cut": "True"},
        **{
            f"licence{n}": {"licence": name}
            for n, name in enumerate(["CC BY-NC", "CC BY-ND", "all rights reserved", ""])
        },
        chart={"predicted": "GFIG"},
        corrected={"label": "GFIG"},
        unsure={"confidence": "0.89"},
        copy={"image": "panels/confirmed.png"},
    )
    filters = "--only", "GGEL,dm*", "--licence", "commercial", "--min-confidence", "0.9"
    assert figcls("export", source, "--out", tmp_path / "set", *filters) == 0
    assert {name: row["best_class"] for name, row in rows_of(tmp_path / "set").items()} == {
        "kept": "DMLI",
        "confirmed": "GGEL",
    }
    said, card = capsys.readouterr().out, (tmp_path / "set/README.md").read_text()
    taken = {"set aside by a person": 1, "with an error or no readable picture": 2, "from retracted articles": 1}
    taken |= {"doubtful cuts": 1, "under another licence": 4, "of other classes": 2, "below the confidence": 1}
    for reason, count in (taken | {"near-copies": 1}).items():
        assert f" {count}  {reason}\n" in said and f"| {reason} | {count} |" in card
    assert "| 1 | GGEL chromatography and gel | 1 | 0 |" in card and "| CC BY | 2 |" in card and ": pretrained." in card
    everything = export(source, tmp_path / "all", keep_copies=True, keep_retracted=True, keep_doubtful_cuts=True)
    assert everything.exported == 12 and everything.restricted == 3
    assert export(source, tmp_path / "hers", only_labelled=True).exported == 2
    assert export(source, tmp_path / "nc", licence="cc-by-nc,unknown").licences == {"CC BY-NC": 1, "unknown": 1}


@pytest.mark.parametrize(
    ("cell", "address", "code"),
    [
        ("cc-by-4.0", "", "CC BY"),
        ("CC_BY_NC", "", "CC BY-NC"),
        ("https://creativecommons.org/licenses/by-sa/4.0/", "", "CC BY-SA"),
        ("CC0 1.0", "", "CC0"),
        ("CC BY", "https://creativecommons.org/licenses/by-nc/4.0/", "CC BY-NC"),
        ("", "https://creativecommons.org/licenses/by/4.0/", "unknown"),
        ("CC BY (ask the author first)", "", "unknown"),
        ("NO-CC CODE", "", "unknown"),
    ],
)
def test_a_licence_gets_no_more_rights_than_it_states(cell, address, code):
    assert licence_code(cell, address) == code


def test_of_copies_the_labelled_then_the_largest_is_kept(tmp_path):
    (tmp_path / "panels").mkdir()
    copies = {"small": (1, 64), "large": (1, 128), "big": (2, 128), "hers": (2, 64), "wrong": (3, 128), "put": (3, 64)}
    for name, (seed, side) in copies.items():
        picture(seed, side).save(tmp_path / f"panels/{name}.png", "JPEG", quality=90)
    rows = {name: {} for name in copies} | {"hers": {"label": "GGEL"}, "put": {"label": "GFIG"}}
    summary = export(sorted_folder(tmp_path, **rows), tmp_path / "set", only="GGEL")
    assert list(rows_of(tmp_path / "set")) == ["large", "hers"] and summary.left_out["near-copies"] == 3


@pytest.mark.parametrize("way", ["option", "in the folder", "as the source"])
def test_labels_from_the_review_page_reach_the_export(way, tmp_path):
    source = sorted_folder(
        tmp_path / "sorted", broken={"image": "", "error": "?"}, a={}, b={"confidence": "0.2"}, c={}, d={}
    )
    saved = [
        {name: cell for name, cell in row.items() if name not in ("predicted", "confidence", "doubtful_cut")}
        | {"image": row["image"] and str(source / row["image"])}
        for row in read_table(source / "manifest.csv")
    ]
    picture(9).save(source / "panels/old.png")
    saved[2]["label"], saved[3]["skip"] = "ultrasound", "true"
    saved.append(saved[1] | {"id": "old", "image": str(source / "panels/old.png"), "label": "GFIG"})
    labels = table(source / "labels (1).csv" if way == "in the folder" else tmp_path / "labels.csv", saved)
    os.utime(table(source / "labels.csv", [row | {"label": "stale"} for row in saved]), (0, 0))
    given = {"option": [source, "--labels", labels], "in the folder": [source], "as the source": [labels]}[way]
    assert figcls("export", *given, "--out", tmp_path / "set", "--min-confidence", "0.9") == 0
    assert {name: (row["label"], row["predicted"]) for name, row in rows_of(tmp_path / "set").items()} == {
        "a": ("", "GGEL"),
        "b": ("DRUS", "GGEL"),
        "d": ("", "GGEL"),
        "old": ("GFIG", ""),
    }
    assert rows_of(tmp_path / "set")["a"]["predicted_by"] == "pretrained"


def test_a_label_follows_its_panel_into_a_new_cut(tmp_path):
    def panel(*box):
        return "fig-" + "_".join(map(str, box)), {"parent": "fig.png"} | dict(zip(BOX, map(str, box), strict=True))

    moved, merged = panel(0, 0, 100, 100), panel(0, 110, 210, 210)
    source = sorted_folder(tmp_path / "sorted", **dict([moved, merged]))
    labels = tmp_path / "sorted/labels.csv"
    earlier = {"DRCT": panel(2, 2, 100, 100), "DRMR": panel(0, 110, 100, 210)}
    for seed, (name, _) in enumerate(earlier.values(), 5):
        picture(seed).save(source / f"panels/{name}.png")
    table(labels, [{"id": n, "image": f"panels/{n}.png", "label": label} | own for label, (n, own) in earlier.items()])
    export(source, tmp_path / "set")
    labelled = {name: row["label"] for name, row in rows_of(tmp_path / "set").items()}
    assert labelled == {moved[0]: "DRCT", merged[0]: "", earlier["DRMR"][0]: "DRMR"}


def test_the_model_that_sorted_is_not_named_for_a_later_models_answers(tmp_path):
    picture(0).save(tmp_path / "a.png")
    row = {"image": "a.png", "sorted_by": "pretrained", "predicted": "CT", "confidence": "0.9"}  # as `predict` has it
    assert export(table(tmp_path / "predicted.csv", [row]), tmp_path / "set").models == []


def test_a_curator_is_told_that_her_labels_were_not_found(source, tmp_path):
    assert "--labels" not in str(export(source, tmp_path / "plain"))
    (source / "review.html").touch()
    assert "--labels labels.csv" in str(export(source, tmp_path / "set"))


@pytest.mark.parametrize("format", FORMATS)
def test_every_picture_comes_out_as_figcls_sees_it(format, tmp_path):
    deep = (np.asarray(picture(0).convert("L")).astype(np.uint16) * 9) + 1000
    Image.fromarray(deep).save(tmp_path / "deep.tif")
    Image.fromarray(deep.T.copy()).save(tmp_path / "deep.png")
    scan = pydicom.Dataset()
    scan.set_pixel_data(deep[::-1].copy(), "MONOCHROME1", 16)
    scan.SOPClassUID = pydicom.uid.SecondaryCaptureImageStorage
    scan.save_as(tmp_path / "scan.dcm", enforce_file_format=True)
    (turned := Image.Exif())[274] = 6
    picture(1).save(tmp_path / "turned.jpg", exif=turned)
    picture(2).convert("CMYK").save(tmp_path / "print.jpg")
    picture(3).save(tmp_path / "plain.jpg", comment="secret")
    Image.merge("RGBA", [*picture(4).split(), picture(5).convert("L")]).save(tmp_path / "clear.png")
    names = sorted(path.name for path in tmp_path.iterdir())
    export(table(tmp_path / "t.csv", [{"image": name} for name in names]), tmp_path / "set", format)
    for name, row in zip(names, load(tmp_path / "set", split="train"), strict=True):
        assert np.array_equal(row.get("image", row.get("png")).convert("RGB"), open_image(tmp_path / name)), name


@pytest.mark.parametrize("format", FORMATS)
def test_nothing_tells_of_the_machine(format, tmp_path):
    home = tmp_path / "alice"
    (home / "panels").mkdir(parents=True)
    (notes := PngImagePlugin.PngInfo()).add_text("Source", str(home))
    picture(0).save(home / "panels/a.png", pnginfo=notes)
    picture(1).save(home / "panels/b.png", "JPEG", comment=str(home), xmp=bytes(home))
    paths = {"sorted_by": str(home / "runs/mine"), "parent": str(home / "x.png"), "fulltext_file": str(home / "a.txt")}
    paths |= {"raw": r"C:\Users\alice\a.czi", "source": "../alice/a.pdf", "split_group": f"single:{home}", "id": ""}
    sorted_folder(home, **{name: paths | {"image": str(home / f"panels/{name}.png")} for name in "ab"})
    export(home, out := tmp_path / "set", format)
    contents = [
        repr(pq.read_table(path).to_pylist()).encode() if path.suffix == ".parquet" else path.read_bytes()
        for path in out.rglob("*")
        if path.is_file()
    ]
    assert not any(b"alice" in content for content in contents)
    assert [row["predicted_by"] for row in rows_of(out).values()] == ["mine", "mine"]


def test_class_names_are_safe_as_folders_and_as_markdown(tmp_path):
    classes = [
        "../../up",
        "a/b",
        "A:B",
        "a_b",
        "..",
        "NUL",
        "con.txt",
        ".hidden",
        "test",
        "unlabelled",
        "é" * 300,
        "__x",
    ]
    classes += ["<img src=x>|[a](b)", "超声"]
    source = sorted_folder(tmp_path / "sorted", **{f"p{n}": {"label": name} for n, name in enumerate(classes)})
    export(source, out := tmp_path / "set", "folders")
    found = ImageFolder(out / "images").classes
    assert len({name.casefold() for name in found}) == len(classes) and {"a_b", "超声", "class NUL"} <= set(found)
    assert all(re.fullmatch(r"[^\W_][\w ()]{0,60}", name) for name in found)
    assert [figure.label for figure in read_figures(out)] == classes == list(load(out, split="train")["label"])
    assert sorted(path.name for path in tmp_path.iterdir()) == ["hf", "set", "sorted"]
    assert not re.search(r"<img|\[a\]", (out / "README.md").read_text("utf-8"))
    assert folder_names(["CT", "ct"]) == {"CT": "CT", "ct": "ct 2"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--only", "GGEL,DX*"], "'DX*' matches no class. The classes are: DMFL, DMLI, GGEL."),
        (["--licence", "free"], "There is no licence 'free'"),
        (["--licence", "CC0"], "3  under another licence"),
        (["--min-confidence", "90"], "from 0 to 1"),
        (["--format", "zip"], "The formats are parquet"),
        (["--label", "predicted"], "never labels"),
        (["--labels", "nowhere.csv"], "does not exist"),
        (["--labels", "other.csv"], "has none of these figures"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(arguments, message, source, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    table(tmp_path / "other.csv", [{"image": "z.png", "label": "CT"}])
    assert figcls("export", source, "--out", "new/set", *arguments) == 1
    assert message in capsys.readouterr().err and not (tmp_path / "new").exists()


def test_an_export_replaces_only_an_export(source, tmp_path, capsys):
    export(source, out := tmp_path / "set", "folders")
    (out / "images/GGEL/notes.txt").write_text("mine")
    with pytest.raises(FigclsError, match="--overwrite"):
        export(source, out)
    with pytest.raises(FigclsError, match="not an export"):
        export(source, source, overwrite=True)
    export(source, out, overwrite=True)
    files = {path.relative_to(out).as_posix() for path in out.rglob("*.*")}
    assert files == {".figcls.json", "README.md", "data/train-00000.parquet", "images/GGEL/notes.txt"}
    assert try_training(f"data.path={out}", f"out={out}", "overwrite=true") == 1
    assert "is not a figcls run" in capsys.readouterr().err
    (stopped := tmp_path / "run/.unfinished/scratch").mkdir(parents=True)
    (stopped.parent / "lock").touch()
    with pytest.raises(FigclsError, match="unfinished work"):
        export(source, tmp_path / "run")
    assert stopped.exists()


def test_memory_does_not_grow_with_the_tables_text(tmp_path, monkeypatch):
    monkeypatch.setattr(text_files, "BLOCK", 2**16)
    picture(0).save(tmp_path / "a.png")
    peaks = []
    for count in (2, 100, 400):  # the first run imports
        source = table(tmp_path / "t.csv", [{"image": "a.png", "caption": f"{n}µ" * 5000} for n in range(count)])
        tracemalloc.start()
        export(source, tmp_path / f"set{count}", "webdataset", keep_copies=True)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] - peaks[1] < source.stat().st_size / 4


@pytest.fixture
def foreign(tmp_path):
    """The same three figures, as the real libraries write them."""
    images, texts = [picture(seed) for seed in range(3)], ["one", "two", "three"]
    features = {
        "img": datasets.Image(),
        "label": datasets.ClassLabel(names=["CT", "gel"]),
        "text": datasets.Value("string"),
    }
    figures = datasets.Dataset.from_dict(
        {"img": images, "label": [1, 0, -1], "text": texts}, datasets.Features(features)
    )
    figures.to_parquet(tmp_path / "a.parquet", batch_size=2)
    for name in ("a.tar", "a.tar.gz"):
        with webdataset.TarWriter(str(tmp_path / name)) as shard:
            for key, (image, text, label) in enumerate(zip(images, texts, ["gel", "CT", None], strict=True)):
                shard.write({"__key__": f"x/{key}", "png": image, "txt": text, "json": {"label": label}})
    return tmp_path


@pytest.mark.parametrize("name", ["a.parquet", "a.tar", "a.tar.gz"])
def test_shards_of_the_real_libraries_are_read(name, foreign):
    figures = read_figures(foreign / name)
    assert [(f.label, f.caption) for f in figures] == [("gel", "one"), ("CT", "two"), (None, "three")]
    assert all(isinstance(f.image, Path) and name not in f.folders for f in figures)
    assert all(np.array_equal(open_image(figures[row].image), picture(row)) for row in (2, 0, 1))
    with pytest.raises(ImageError, match="not found"):
        open_image(foreign / name / "img.7")
    (foreign / name).write_bytes((foreign / name).read_bytes()[:700])
    with pytest.raises(FigclsError, match="not a whole"):
        read_figures(foreign / name)
    with pytest.raises(ImageError, match="not a whole"):
        open_image(figures[2].image)


def test_a_bad_picture_in_a_shard_is_one_bad_row(tmp_path):
    picture(0).save(file := io.BytesIO(), "PNG")
    picture(1).save(tmp_path / "beside.png")
    cells = [{"bytes": file.getvalue()}, None, {"bytes": b"junk"}, {"path": "beside.png"}]
    kind = pa.struct({"bytes": pa.binary(), "path": pa.string()})
    pq.write_table(pa.table({"image": pa.array(cells, kind)}), tmp_path / "a.parquet")
    summary = export(tmp_path / "a.parquet", tmp_path / "set")
    assert (summary.rows, summary.exported) == (4, 2) and "a.parquet/image.1: the row has no picture" in str(summary)
    with tarfile.open(tmp_path / "b.tar", "w") as tar:
        tar.add(tmp_path / "beside.png", "../beside.png")
    with pytest.raises(FigclsError, match="no pictures"):
        read_figures(tmp_path / "b.tar")


def test_the_other_commands_read_exports(drawn, tiny_resnet, tmp_path, monkeypatch):
    monkeypatch.setattr("figcls.report.results.make_exhibits", lambda *_: {})  # the plots take most of the time
    monkeypatch.setattr("figcls.curation.review.similarity.embed", mean_colours)
    for format in FORMATS:
        export(drawn, tmp_path / format, format, only="DR*", keep_copies=True)
    network = "experiment=resnet_pinv", f"backbone={tiny_resnet}", "network_size=32"
    train(tmp_path / "run", *network, f"data.path={tmp_path / 'parquet'}")
    answers = []
    for name, source in {"source": drawn, **{format: tmp_path / format for format in FORMATS}}.items():
        assert figcls("predict", tmp_path / "run", source, "--out", tmp_path / f"{name}.csv", "--no-cache") == 0
        rows = [row for row in read_table(tmp_path / f"{name}.csv") if row["label"].startswith("DR")]
        answers.append({row["id"]: (row["predicted"], round(float(row["confidence"]), 2)) for row in rows})
    assert len(answers[0]) == 12 and answers[1:] == answers[:1] * 3
    assert figcls("review", tmp_path / "webdataset.csv", "--out", tmp_path / "review.html") == 0
    assert export(tmp_path / "parquet.csv", tmp_path / "again", keep_copies=True).exported == 12
