"""`--cluster`, on a real Dask cluster of two processes that listens only on 127.0.0.1."""

import json
import operator
import os
import shutil
import socket
import sys
import tracemalloc
from contextlib import contextmanager
from pkgutil import resolve_name
from unittest import mock

import pytest
from curation.test_extract import contents, packed, png, write, xml
from curation.test_pdfs import jats, side_by_side
from curation.typesetting import Page, pdf, text_page, title_page
from distributed import Client, LocalCluster
from support import figcls, train

from figcls.curation.extract import extract
from figcls.curation.extract.manifest import Manifest
from figcls.data import text_files
from figcls.data.tables import read_table, write_table
from figcls.engine import engine
from figcls.errors import FigclsError
from figcls.models.predictions import Predictions
from figcls.runtime import cluster as cluster_module
from figcls.runtime.files import cache_folder

WORK = (
    "figcls.documents.xml_reader.XmlReader.read",
    "figcls.curation.extract.worker.unpack",
    "figcls.documents.pdf.reader.PdfReader.read",
    "figcls.curation.panels.splitter.Splitter.split",
    "figcls.engine.engine.Engine.run",
)


@pytest.fixture(scope="module")
def client():
    local = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": "127.0.0.1:0"}
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        mock.patch.dict(os.environ),  # Dask sets variables for its workers in this process
        LocalCluster(n_workers=2, threads_per_worker=2, scheduler_kwargs=quiet, **local) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def address(client):
    client.wait_for_workers(2)
    return client.scheduler.address


@contextmanager
def only_on_workers():
    with pytest.MonkeyPatch.context() as patch:
        for name in WORK:
            patch.setattr(name, lambda *_, name=name: pytest.fail(f"The client ran {name}."))
        yield


@contextmanager
def on_workers(client, target, action):
    """Have each worker call `action` before each call of the function `target`."""

    def start(dask_worker):
        real = resolve_name(target)
        dask_worker.patch = mock.patch(target, lambda *given, **named: (action(), real(*given, **named))[1])
        dask_worker.patch.start()

    client.run(start)
    try:
        yield
    finally:
        client.run(lambda dask_worker: hasattr(dask_worker, "patch") and dask_worker.patch.stop(), on_error="ignore")


@contextmanager
def counting(client, target, file):
    """Give a function that says how often the workers have called `target`."""

    def count():
        with file.open("a") as marks:
            marks.write("x")

    file.write_text("")
    with on_workers(client, target, count):
        yield lambda: len(file.read_text())


@contextmanager
def stopped_at(owner, name, call):
    """As if Ctrl-C were pressed at that call of a method."""
    real, calls = getattr(owner, name), iter(range(call - 1))

    def stop(*given):
        if next(calls, None) is None:
            raise KeyboardInterrupt
        return real(*given)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(owner, name, stop)
        yield


@pytest.fixture(scope="module")
def articles(tmp_path_factory):
    """Every kind of input, and what one machine makes of it."""
    folder = tmp_path_factory.mktemp("articles")
    for n in range(40):
        files = {f"{n}/a.xml": xml(n % 38, "1", "missing"), f"{n}/1.png": png(n % 38, 1 + n // 36)}
        write(folder / "in", files if n % 4 else {f"{n}.zip": packed(".zip", files)})
    side_by_side(page := Page())
    files = {"a.zip": packed(".zip", {"moss.pdf": pdf(title_page(), page, text_page())}), "bad.pdf": b"%PDF"}
    files |= {"moss/x.xml": jats("10.5555/moss.1", "1"), "own.pdf": pdf(title_page("10.5555/own"), page, text_page())}
    write(folder / "in", files | {"plain.png": png(99), "broken/b.xml": b"<article"})
    return folder / "in", extract([folder / "in"], folder / "out"), contents(folder / "out")


def test_a_killed_worker_changes_nothing(articles, client, address, tmp_path):
    (source, summary, expected), life = articles, write(tmp_path, {"life": b""}) / "life"

    def die_once():
        try:
            life.unlink()
        except FileNotFoundError:
            return
        os._exit(1)

    with only_on_workers(), on_workers(client, "pathlib.Path.replace", die_once):  # with a file half written
        found = extract([source], tmp_path / "out", cluster=address)
    assert not life.exists() and contents(tmp_path / "out") == expected
    assert (found.read, found.passed_over, found.causes) == (summary.read, summary.passed_over, summary.causes)
    assert summary.read == {"XML article": 41, "PDF": 2, "image": 1}


def test_a_stopped_extraction_reads_only_what_is_unfinished_or_changed(articles, client, address, tmp_path):
    source = shutil.copytree(articles[0], tmp_path / "in")
    (source / "1/1.png").write_bytes(png(100))
    (source / "10/1.png").unlink()
    arguments = "extract", source, "--out", tmp_path / "out", "--cluster", address
    with stopped_at(Manifest, "finish", 1):
        assert figcls(*arguments) == 130
    for name in ("1/1.png", "10/1.png"):
        shutil.copy(articles[0] / name, source / name)
    with counting(client, WORK[0], tmp_path / "calls") as calls:
        assert figcls(*arguments) == 0
    assert calls() == 2 and (tmp_path / "out/manifest.csv").read_bytes() == articles[2]["manifest.csv"]


def test_workers_that_cannot_do_the_job_are_named(articles, client, address, tmp_path, monkeypatch):
    source, out = write(tmp_path / "in", {"a.png": png()}), tmp_path / "out"
    name = cluster_module.__name__
    with monkeypatch.context() as patch, pytest.raises(FigclsError, match=r"127\.0\.0\.1.* and this machine has 9\.9"):
        patch.setattr(cluster_module, "version", lambda _: "9.9")
        extract([source], out, cluster=address)
    client.run(lambda: sys.modules.update({"kept": sys.modules[name], name: None}))
    try:
        with pytest.raises(FigclsError, match="cannot import figcls"):
            extract([source], out, cluster=address)
    finally:
        client.run(lambda: sys.modules.update({name: sys.modules.pop("kept")}))
    hide = on_workers(client, "figcls.runtime.cluster.version", lambda: shutil.rmtree(source, ignore_errors=True))
    with hide, pytest.raises(FigclsError, match=f"cannot see {source}"):
        extract([source], out, cluster=address)
    assert not out.exists()


def test_a_cluster_that_is_not_there_is_a_plain_error(articles, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(cluster_module, "PATIENCE", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        for given, message in [(f"127.0.0.1:{silent.getsockname()[1]}", "No Dask scheduler"), ("what", "is neither")]:
            assert figcls("extract", articles[0], "--out", tmp_path / "out", "--cluster", given) == 1
            assert message in capsys.readouterr().err
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert figcls("extract", articles[0], "--out", tmp_path / "out", "--cluster", "127.0.0.1:1") == 1
    assert "pip install distributed" in capsys.readouterr().err and not (tmp_path / "out").exists()


@pytest.fixture(scope="module")
def run(drawn, tiny_vit, tmp_path_factory):
    out = tmp_path_factory.mktemp("own") / "run"
    train(out, f"data.path={drawn}", f"backbone={tiny_vit}", "features.meaning=null")
    return out


def test_predict_carries_on_and_each_worker_loads_the_model_once(run, drawn, client, address, tmp_path, monkeypatch):
    monkeypatch.setattr(engine, "CHUNK", 16)
    monkeypatch.setitem(engine.schedule.FIGURES, "cpu", 16)
    rows = [row | {"image": drawn.parent / row["image"]} for row in read_table(drawn)]
    rows[0]["subcaption"], rows[1]["image"] = rows[-1]["caption"], f"{rows[1]['image']}#xywh=2,2,30,30"
    write_table(tmp_path / "in.csv", [*rows, {"image": "gone.png"}], ["image", "caption", "subcaption"])
    (tmp_path / "scheduler.json").write_text(json.dumps({"address": address}))
    arguments = "predict", run, tmp_path / "in.csv", "--probabilities", "--device", "cpu", "--no-cache", "--out"
    assert figcls(*arguments, tmp_path / "alone.csv") == 0

    arguments += tmp_path / "out.csv", "--cluster", tmp_path / "scheduler.json"
    with only_on_workers(), counting(client, "figcls.engine.remote.load", tmp_path / "loads") as loads:
        with stopped_at(Predictions, "rows", 4):
            assert figcls(*arguments) == 130 and not (tmp_path / "out.csv").exists()
        assert 1 <= loads() <= 2
    with counting(client, WORK[-1], tmp_path / "calls") as calls:
        assert figcls(*arguments) == 0
    assert calls() == 0 and (tmp_path / "out.csv").read_bytes() == (tmp_path / "alone.csv").read_bytes()
    assert not list(tmp_path.glob(".*"))


def test_the_client_does_not_hold_the_table(run, address, tmp_path, monkeypatch):
    monkeypatch.setattr(engine, "CHUNK", 8)
    monkeypatch.setattr(text_files, "BLOCK", 2**16)
    peaks = []
    for count in (2, 100, 400):  # the first run imports
        rows = [{"image": f"{number}.png", "note": f"{number}µ" * 10_000} for number in range(count)]
        write_table(table := tmp_path / "in.csv", rows, ["image", "note"])
        tracemalloc.start()
        figcls("predict", run, table, "--out", tmp_path / f"{count}.csv", "--cluster", address)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert len(read_table(tmp_path / "400.csv")) == 400 and peaks[2] - peaks[1] < table.stat().st_size / 4


def test_each_worker_has_a_cache_of_its_own(client, address):
    with cluster_module.connect(address) as workers:
        folders = set(workers.map(operator.call, [cache_folder] * 8))
    own = client.run(lambda dask_worker: dask_worker.local_directory).values()
    assert cache_folder() not in folders and {str(folder.parent) for folder in folders} <= set(own)


def test_sort_gives_the_files_of_one_machine(articles, run, address, tmp_path):
    inputs = [articles[0] / name for name in ("36.zip", "37", "39", "a.zip", "moss", "plain.png")]
    arguments = "sort", *inputs, "--model", run, "--device", "cpu", "--no-cache", "--out"
    assert figcls(*arguments, tmp_path / "alone") == 0
    with only_on_workers():
        assert figcls(*arguments, tmp_path / "out", "--cluster", address) == 0
    alone, found = (contents(tmp_path / name) | {"review.html": b""} for name in ("alone", "out"))
    assert found == alone and (tmp_path / "out/review.html").exists()
    assert sum(bool(row["predicted"]) for row in read_table(tmp_path / "out/manifest.csv")) >= 5
