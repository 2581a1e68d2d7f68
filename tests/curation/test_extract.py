import gzip
import io
import os
import re
import shutil
import signal
import subprocess
import sys
import tarfile
import time
import zipfile

import numpy as np
import pytest
from filelock import FileLock
from PIL import Image

from figcls.curation.extract import extract
from figcls.curation.panels.splitter import Panel, Splitter
from figcls.data.sources import read_figures
from figcls.data.tables import read_table, write_table
from figcls.documents import archives
from figcls.errors import FigclsError


def png(seed=0, count=1):
    """`count` noisy pictures of 100 x 100 pixels in a row, with white gutters of 10."""
    pixels = np.full((100, 110 * count - 10, 3), 255, np.uint8)
    for index in range(count):
        pixels[:, 110 * index : 110 * index + 100] = np.random.default_rng([seed, index]).integers(
            60, 140, (100, 100, 3)
        )
    saved = io.BytesIO()
    Image.fromarray(pixels).save(saved, "PNG", compress_level=0)
    return saved.getvalue()


def xml(doi, *hrefs, own=""):
    figures = "".join(
        f'<fig id="f{n}"><caption><p>=Cells {n}</p></caption><graphic xlink:href="{href}"/>{own}</fig>'
        for n, href in enumerate(hrefs)
    )
    return (
        '<article xmlns:xlink="http://www.w3.org/1999/xlink"><front><article-meta>'
        f'<article-id pub-id-type="doi">10.5555/{doi}</article-id><permissions>'
        '<license xlink:href="https://creativecommons.org/licenses/by/4.0/"/></permissions></article-meta></front>'
        f"<body><p>Text of {doi}.</p>{figures}</body></article>"
    ).encode()


def write(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def packed(suffix, files):
    saved = io.BytesIO()
    if suffix in (".zip", ".meca"):
        with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, data in files.items():
                archive.writestr(name, data)
    else:
        with tarfile.open(fileobj=saved, mode="w" if suffix == ".tar" else "w:gz") as archive:
            for name, data in files.items():
                info = tarfile.TarInfo(name)
                if isinstance(data, bytes):
                    info.size = len(data)
                else:
                    info.type, info.linkname, data = tarfile.SYMTYPE, str(data), b""
                archive.addfile(info, io.BytesIO(data))
    return saved.getvalue()


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def run(tmp_path):
    """Add files to `in/`, extract that to `out/`, and give the manifest's rows."""

    def run(files=None, **options):
        extract([write(tmp_path / "in", files or {})], tmp_path / "out", **options)
        return read_table(tmp_path / "out/manifest.csv")

    return run


def test_the_output_stands_alone(run, tmp_path):
    [row] = run({"moss/a.xml": xml("Moss", "1.png"), "moss/1.png": png()})
    assert [row[name] for name in ("article", "doi", "licence", "label", "error")] == [
        "moss",
        "10.5555/Moss",
        "CC BY",
        "",
        "",
    ]
    shutil.rmtree(tmp_path / "in")
    [figure] = read_figures((tmp_path / "out").rename(tmp_path / "moved"))
    assert (figure.image.read_bytes(), figure.caption, figure.group) == (png(), "=Cells 0", "10.5555/moss")
    assert figure.fulltext_file.read_text().startswith("Text of Moss.")
    assert sorted(path.name for path in (tmp_path / "moved").iterdir()) == [
        ".extracted.csv",
        "images",
        "manifest.csv",
        "text",
    ]


def test_panels_are_exact_crops_of_their_parent(run, tmp_path):
    *parts, single = run({"a.png": png(0, 2), "b.png": png(1)}, panels=True)
    boxes = [tuple(int(row[name]) for name in ("x0", "y0", "x1", "y1")) for row in (*parts, single)]
    assert boxes == [(0, 0, 100, 100), (110, 0, 210, 100), (0, 0, 100, 100)]
    for row, box in zip(parts, boxes, strict=False):
        crop = Image.open(tmp_path / "out" / row["parent"]).crop(box)
        assert Image.open(tmp_path / "out" / row["image"]).tobytes() == crop.tobytes()
    assert parts[0]["group"] == parts[1]["group"] != single["group"]
    assert single["image"] == single["parent"]


def test_ids_are_unique_and_follow_the_content(run):
    files = {
        "a/a.xml": xml("a", "1.png", "1.png", "x", "x"),
        "a/1.png": png(),
        "b/b.xml": xml("b", "1"),
        "b/1.png": png(),
    }
    ids = [row["id"] for row in run(files | {"plain.png": png()})]
    assert len(set(ids)) == 6
    assert all(re.match("(fig|error)-[0-9a-f]{20}", name) for name in ids)
    again = [row["id"] for row in run({"a/1.png": png(1)}, overwrite=True)]
    assert not set(ids[:2]) & set(again)
    assert again[2:] == ids[2:]


@pytest.mark.parametrize("suffix", archives.ARCHIVES)
def test_an_archive_gives_what_its_folder_gives(run, suffix):
    files = {"p/a.nxml": xml("a", "1"), "p/1.jpg": png(), "p/1.gif": png(1), "p/a.pdf": b"%PDF", "p/data.zip": b""}
    junk = {"__MACOSX/p/._a.nxml": b"\0", "p/manifest.xml": b"<files><file/></files>"}
    [plain, archived] = run(
        {"p/a.nxml": files["p/a.nxml"], "p/1.jpg": png(), f"q{suffix}": packed(suffix, files | junk)}
    )
    assert archived["article"] == f"q{suffix}"
    assert all(archived[name] == plain[name] for name in ("image", "caption", "fulltext_file", "group", "error"))


@pytest.mark.parametrize(
    ("href", "names"),
    [
        ("g.001", ["g.001.webp", "g.001.gif"]),
        ("g.tif", ["g.jpg", "g.gif"]),
        ("g.gif", ["g.gif", "g.jpg"]),
        ("g.eps", ["g.png", "g.eps"]),
        ("Fig%201.JPG", ["fig 1.jpg"]),
        (".\\art\\g.png", ["art/g.png"]),
    ],
)
def test_the_file_that_an_href_means(run, href, names):
    [row] = run({"a.xml": xml("a", href)} | {name: png(seed) for seed, name in enumerate(names)})
    assert (row["source"], row["error"]) == (f"in/{names[0]}", "")


def test_the_json_gives_licence_and_retraction_but_a_figures_permissions_come_first(run):
    reprinted = "<permissions><copyright-holder>A press</copyright-holder></permissions>"
    record = b'{"license_code": "CC BY-NC", "is_retracted": true}'
    files = {"a.xml": xml("a", "1"), "a.json": record, "b.xml": xml("b", "1", own=reprinted), "b.json": record}
    rows = run(files | {"1.png": png()})
    assert [(row["article"], row["licence"], row["retracted"]) for row in rows] == [
        ("a.xml", "CC BY-NC", "true"),
        ("b.xml", "", "true"),
    ]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"b/b.xml": xml("b", "1", "2")[:-30], "b/1.png": png(), "b/2.png": png(1)}, "not well-formed"),
        ({"b/b.xml": b""}, "not well-formed"),
        ({"b/b.xml": b"<html><body>404</body></html>"}, "not a JATS article"),
        ({"b/b.xml": xml("b", "1"), "b/b.json": b'{"is_retr'}, "not valid JSON"),
        ({"b/b.xml": xml("b", "1")}, "not in the input"),
        ({"b/b.xml": xml("b", "1"), "b/1.png": png()[:200]}, "truncated"),
        ({"b.tar.gz": packed(".tgz", {"b.xml": xml("b", "1"), "1.png": png()})[:-900]}, "cannot be unpacked"),
        ({"b.zip": b"no zip"}, "cannot be unpacked"),
        ({"b.zip": packed(".zip", {"notes.txt": b""})}, "no article and no image"),
        ({"b.zip": packed(".zip", {"c.zip": b""})}, "archive inside an archive"),
        ({"b.pdf": b"%PDF"}, "damaged"),
    ],
)
def test_one_broken_input_is_one_error_row(run, files, cause):
    good, bad = run({"a/a.xml": xml("a", "1"), "a/1.png": png()} | files)
    assert good["image"] and not good["error"]
    assert cause in bad["error"] and not bad["image"]


def test_plain_images_below_an_article_are_kept_and_strays_are_counted(run, caplog):
    rows = run({"a.xml": xml("a"), "stray.png": png(), "scans/b.png": png(1), "scans/b.xml": b"<annotation/>"})
    assert [row["source"] for row in rows] == ["in/scans/b.png"]
    assert "does not name them: 1" in caplog.text


def test_mistakes_are_refused_and_leave_no_manifest(tmp_path):
    write(tmp_path, {"in/paper.pdf": b"%PDF", "empty/notes.txt": b""})
    for given, out, message in [
        ("empty", "out", "nothing to extract"),
        ("missing", "out", "does not exist"),
        ("in", "in", "into the input"),
        ("in", "in/paper.pdf", "is a file"),
    ]:
        with pytest.raises(FigclsError, match=message):
            extract([tmp_path / given], tmp_path / out)
    assert sorted(contents(tmp_path)) == ["empty/notes.txt", "in/paper.pdf"]


def test_an_output_inside_the_input_and_a_repeated_input_are_not_read(tmp_path):
    write(tmp_path, {"a.png": png()})
    for _ in range(2):
        assert extract([tmp_path, tmp_path / "a.png", tmp_path], tmp_path / "out", overwrite=True).figures == 1


def test_hrefs_and_links_stay_inside_the_input(run, tmp_path):
    private = write(tmp_path / "private", {"p.png": png(7), "p.xml": xml("private", "p.png")})
    hrefs = [
        "../../private/p.png",
        private / "p.png",
        (private / "p.png").as_uri(),
        "link.png",
        "folder/p",
        "inner.png",
    ]
    write(tmp_path / "in", {"a/a.xml": xml("a", *hrefs), "a/1.png": png()})
    links = {"a/link.png": "p.png", "a/folder": ".", "plain.png": "p.png", "b.xml": "p.xml"}
    for name, target in links.items():
        (tmp_path / "in" / name).symlink_to(private / target)
    (tmp_path / "in/a/inner.png").symlink_to("1.png")
    (tmp_path / "in/a/loop").symlink_to(tmp_path / "in")
    assert [row["source"] for row in run() if not row["error"]] == ["in/a/inner.png"]
    assert not any(data == png(7) or b"Text of private" in data for data in contents(tmp_path / "out").values())


@pytest.mark.parametrize("suffix", [".zip", ".tar.gz"])
def test_archive_members_stay_inside_the_output(run, tmp_path, suffix):
    private = write(tmp_path / "private", {"p.png": png(7)})
    files = {"../" * depth + "escaped.png": png(1) for depth in range(1, 5)} | {str(private / "p.png"): png(1)}
    if suffix != ".zip":
        files |= {"link.png": private / "p.png", "folder": private, "folder/p.png": png(2)}
    rows = run(
        {f"a{suffix}": packed(suffix, files | {"a.xml": xml("a", "link.png", "folder/p.png", "1"), "1.png": png()})}
    )
    assert [bool(row["error"]) for row in rows] == [True, suffix == ".zip", False]
    assert contents(private) == {"p.png": png(7)}
    assert not list(tmp_path.rglob("escaped.png"))


@pytest.mark.parametrize("suffix", [".zip", ".tar.gz"])
@pytest.mark.parametrize(("limit", "value"), [("MAX_BYTES", 100_000), ("MAX_MEMBERS", 2)])
def test_archives_past_a_limit_are_refused(run, monkeypatch, suffix, limit, value):
    monkeypatch.setattr(archives, limit, value)
    [row] = run({f"a{suffix}": packed(suffix, {f"{n}.png": bytes(40_000) for n in range(3)})})
    assert "past the limit" in row["error"]


def test_a_tar_header_cannot_claim_memory(run):
    header = tarfile.TarInfo("name")
    header.type, header.size = tarfile.GNUTYPE_LONGNAME, 2**23
    [row] = run({"a.tar.gz": gzip.compress(header.tobuf() + bytes(2**23))})
    assert re.search("header is too long|empty header", row["error"])  # newer Pythons read it in pieces


def test_what_a_person_typed_outlives_every_extraction(run, tmp_path):
    manifest = tmp_path / "out/manifest.csv"
    rows = run({"a.png": png(0, 2), "b.png": png(1), "c.png": png(2)}, panels=True)
    typed = [{"label": "gel"}, {}, {"label": "-ve", "note": "faint"}, {"note": "ask"}]
    write_table(manifest, [row | cells for row, cells in zip(rows, typed, strict=True)][::-1], [*rows[0], "note"])
    before = contents(tmp_path / "out")
    with pytest.raises(FigclsError, match="--overwrite"):
        run(panels=True)
    assert contents(tmp_path / "out") == before

    (tmp_path / "in/c.png").write_bytes(png(3))
    again = run(overwrite=True)
    assert [(row["label"], row["note"]) for row in again] == [
        ("", ""),
        ("-ve", "faint"),
        ("", ""),
        ("", "ask"),
        ("gel", ""),
    ]
    assert again[-1] == rows[0] | {"label": "gel", "note": ""}
    assert all(before[row["image"]] == (tmp_path / "out" / row["image"]).read_bytes() for row in rows)
    assert [row["label"] for row in run(panels=True, overwrite=True)] == ["gel", "", "-ve", "", ""]


@pytest.mark.parametrize("record", [True, False])
def test_edited_cells_and_added_rows_outlive_every_extraction(run, tmp_path, record):
    rows = run({"a.xml": xml("a", "1", "2"), "1.png": png(1), "2.png": png(2)})
    rows[0] |= {"group": "patient 7", "caption": ""}
    rows.append(dict.fromkeys(rows[0], "") | {"id": "mine", "image": "../scan.png"})
    write_table(tmp_path / "out/manifest.csv", rows, list(rows[0]))
    if not record:  # as version 0.2 left it
        (tmp_path / "out/.extracted.csv").unlink()
    assert run(overwrite=True) == rows
    again = run({"a.xml": (tmp_path / "in/a.xml").read_bytes().replace(b"Cells", b"Nuclei")}, overwrite=True)
    assert [row["caption"][:7] for row in again] == ["", "=Nuclei", ""] and again[0]["group"] == "patient 7"


def test_a_manifest_that_cannot_be_read_is_not_replaced(run, tmp_path):
    write(tmp_path, {"out/manifest.csv": b'id,label\n1,"gel\n'})
    with pytest.raises(FigclsError, match="line 2"):
        run({"a.png": png()}, overwrite=True)
    assert (tmp_path / "out/manifest.csv").read_bytes() == b'id,label\n1,"gel\n'


def test_two_runs_cannot_share_a_folder(run, tmp_path):
    (tmp_path / "out/.unfinished").mkdir(parents=True)
    with FileLock(tmp_path / "out/.unfinished/lock"), pytest.raises(FigclsError, match="Another command"):
        run({"a.png": png()})


SCRIPT = """
import sys
from figcls.curation.extract import extract
{}
extract([sys.argv[1]], sys.argv[2], panels={})
assert "torch" not in sys.modules
"""
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """Forty articles, and what an unbroken run makes of them."""
    folder = tmp_path_factory.mktemp("corpus")
    for n in range(40):
        files = {f"{n}/a.xml": xml(n, "1", "missing"), f"{n}/1.png": png(n, 2 + n // 30)}
        write(folder / "in", files if n % 4 else {f"{n}.zip": packed(".zip", files)})
    extract([folder / "in"], folder / "out")
    return folder / "in", contents(folder / "out")


def start(source, out, setup="", panels=False):
    return subprocess.Popen(
        [sys.executable, "-c", SCRIPT.format(setup, panels), source, out], stderr=subprocess.PIPE, text=True
    )


@posix
def test_a_killed_run_carries_on(corpus, tmp_path, tmp_path_factory, monkeypatch):
    source, unbroken = corpus[0], tmp_path_factory.mktemp("unbroken")
    extract([source], unbroken, panels=True)
    for done in (3, 15):
        with start(source, tmp_path, panels=True) as process:
            while len(list(tmp_path.glob(".unfinished/boxes/*.json"))) < done and process.poll() is None:
                time.sleep(0.002)
            process.kill()
        assert process.returncode == -signal.SIGKILL
        with pytest.raises(FigclsError, match="holds no images"):
            read_figures(tmp_path)
    write(tmp_path, {".unfinished/panels/.fig.png.0123abcd.partial": b"half"})
    split, calls = Splitter.split, []
    monkeypatch.setattr(Splitter, "split", lambda *arguments: calls.append(1) or split(*arguments))
    extract([source], tmp_path, panels=True)
    assert contents(tmp_path) == contents(unbroken)
    assert 0 < len(calls) <= 25


@posix
@pytest.mark.parametrize("moment", ["manifest.write_table = die", "shutil.rmtree = die_at_the_end"])
def test_a_run_killed_while_it_finishes_carries_on(corpus, tmp_path, moment):
    setup = f"""
import os, shutil
from figcls.curation.extract import manifest
def die(*_): os.kill(os.getpid(), 9)
def die_at_the_end(path, remove=shutil.rmtree, **options):
    die() if os.path.exists(sys.argv[2] + "/manifest.csv") else remove(path, **options)
{moment}"""
    with start(corpus[0], tmp_path, setup) as process:
        assert process.wait() == -signal.SIGKILL
    extract([corpus[0]], tmp_path)
    assert contents(tmp_path) == corpus[1]


@posix
@pytest.mark.parametrize("limit", [40_000, 80_000])
def test_a_failed_write_stops_the_run_which_then_carries_on(corpus, tmp_path, limit):
    setup = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({limit}, {limit}))"
    assert "same command carries on" in start(corpus[0], tmp_path, setup).communicate()[1]
    assert [path.name for path in tmp_path.iterdir()] == [".unfinished"]
    with start(corpus[0], tmp_path) as process:
        assert process.wait() == 0
    assert contents(tmp_path) == corpus[1]


def test_a_run_that_carries_on_sees_a_picture_that_has_come_since(tmp_path, monkeypatch):
    files = {"a/a.xml": xml("a", "1"), "b/b.xml": xml("b", "1"), "b/art/notes.txt": b"", "c.png": png(2)}
    source = write(tmp_path / "in", files)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("figcls.curation.extract.manifest.write_table", lambda *_: 1 / 0)
        extract([source], tmp_path / "out")
    write(source, {"a/1.png": png(), "b/art/1.png": png(1)})
    rows = read_table(extract([source], tmp_path / "out").manifest)
    assert [row["source"] for row in rows] == ["in/a/1.png", "in/b/art/1.png", "in/c.png"]


def test_the_awkward_articles(shared, tmp_path):
    extract([shared / "inputs/articles"], tmp_path)
    rows = read_table(tmp_path / "manifest.csv")
    for row in rows:
        row |= {"label": row["figure_label"], "image_file": row["source"].rpartition("/")[2]}
    expected = read_table(shared / "inputs/articles/expected.csv")
    found = [{name: row[name] for name in expected[0]} for row in rows]
    assert found == sorted(expected, key=lambda row: row["article"])
    assert {row["article"] for row in rows if row["retracted"] == "true"} == {"PMC99000006.1"}


def test_the_real_articles(shared, tmp_path):
    summary = extract([shared / "data/articles"], tmp_path)
    assert (summary.figures, summary.errors) == (34, 0)
    rows = read_table(tmp_path / "manifest.csv")
    assert {(row["doi"], row["licence"]) for row in rows} == {
        ("10.7554/eLife.30274", "CC BY"),
        ("10.7554/eLife.46472", "CC0"),
        ("10.7554/eLife.52882", "CC BY"),
        ("10.1371/journal.pone.0091296", "CC BY"),
    }
    assert all(row["figure_label"].startswith("Figure") and row["caption"] for row in rows)


def test_an_article_never_takes_the_picture_of_its_neighbour(tmp_path):
    files = {f"{name}.xml": xml(name, "fig1", "fig2") for name in "abc"}
    files |= {"a/fig1.png": png(1), "b/fig1.png": png(2), "x/fig2.png": png(3), "y/fig2.png": png(4)}
    rows = read_table(extract([write(tmp_path / "in", files)], tmp_path / "out").manifest)
    assert [row["source"] for row in rows] == ["in/a/fig1.png", "", "in/b/fig1.png", "", "", ""]


def test_a_column_of_ones_own_from_an_older_manifest_is_kept_when_figcls_now_has_its_name(tmp_path):
    source = write(tmp_path / "in", {"a.xml": xml("a", "1"), "1.png": png()})
    (row,) = read_table(manifest := extract([source], tmp_path / "out").manifest)
    old = list(row)[: list(row).index("mentions")]
    write_table(manifest, [row | {"title": "mine"}], [*old, "title"])
    write_table(manifest.with_name(".extracted.csv"), [row], old)
    (row,) = read_table(extract([source], tmp_path / "out", overwrite=True).manifest)
    assert (row["title"], row["input_title"]) == ("", "mine")


@pytest.fixture
def cut(run, monkeypatch):
    """Extract one figure as if the splitter gave these boxes, lettered from A."""

    def cut(*boxes):
        found = [Panel(box, letter) for box, letter in zip(boxes, "ABCD", strict=False)]
        monkeypatch.setattr(Splitter, "split", lambda *_: [found])
        article = xml("a", "1.png").replace(b"=Cells 0", b"Liver. <bold>A</bold> CT. <bold>B</bold> MRI.")
        return run({"a.xml": article, "1.png": png(0, 3)}, panels=True, overwrite=True)

    return cut


def label(folder, rows, *labels):
    rows = [row | {"label": own, "note": own.lower()} for row, own in zip(rows, labels, strict=True)]
    write_table(folder / "out/manifest.csv", rows, list(rows[0]))
    return rows


LEFT, MIDDLE, RIGHT, WHOLE = (0, 0, 100, 100), (110, 0, 210, 100), (220, 0, 320, 100), (0, 0, 320, 100)


def test_a_panel_gets_the_text_of_its_own_letter_or_none(cut):
    rows = cut(LEFT, MIDDLE, RIGHT)
    assert [(row["panel"], row["subcaption"]) for row in rows] == [("A", "Liver. CT."), ("B", "Liver. MRI."), ("C", "")]
    assert {row["caption"] for row in rows} == {"Liver. A CT. B MRI."}
    assert [(row["panel"], row["subcaption"]) for row in cut(WHOLE)] == [("", "")]


def test_a_label_passes_to_the_panel_that_clearly_matches(cut, tmp_path):
    before = label(tmp_path, cut((0, 5, 104, 100), (104, 0, 320, 100)), "CT", "MR")
    for _ in range(2):
        rows = cut(LEFT, MIDDLE, RIGHT)
        assert [(row["label"], row["note"]) for row in rows] == [("CT", "ct"), ("", ""), ("", ""), ("MR", "mr")]
        assert rows[0]["id"] != before[0]["id"] and rows[0]["y0"] == "0"
        assert rows[3] == before[1] and (tmp_path / "out" / rows[3]["image"]).exists()


@pytest.mark.parametrize(
    ("earlier", "later"),
    [([WHOLE], [(0, 0, 260, 100), (270, 0, 320, 100)]), ([(0, 0, 260, 100), (270, 0, 320, 100)], [WHOLE])],
)
def test_a_label_never_passes_to_a_part_or_a_merger_of_its_panel(cut, tmp_path, earlier, later):
    before = label(tmp_path, cut(*earlier), *["CT", ""][: len(earlier)])
    *new, kept = cut(*later)
    assert [row["label"] for row in new] == [""] * len(later) and kept == before[0]


def test_a_box_that_a_person_moved_stays_hers(cut, tmp_path):
    first, second = cut((0, 5, 104, 100), MIDDLE)
    before = label(tmp_path, [first | {"x1": "98"}, second], "CT", "")
    rows = cut(LEFT, MIDDLE)
    assert [row["label"] for row in rows] == ["", "", "CT"] and rows[2] == before[0]
