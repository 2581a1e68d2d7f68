"""Every command replaces only what figcls wrote, and loses no finished work, whatever fails."""

import errno
import json
import os
import shutil
import sys
import threading
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import pytest
from curation.review_support import mean_colours
from PIL import Image
from support import exit_code, figcls, read_metrics, train, try_training

from figcls import train as train_module
from figcls.data.tables import read_table, write_table
from figcls.errors import FigclsError
from figcls.report import paper
from figcls.runtime.outputs import RECORD, result_file
from figcls.runtime.runs import numbered_run_folder, run_folder


def contents(folder, hidden=False):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {str(p.relative_to(folder)): p.read_bytes() for p in paths if hidden or "unfinished" not in str(p)}


@pytest.fixture(scope="module")
def captions(drawn, tmp_path_factory):
    path = tmp_path_factory.mktemp("captions") / "captions.csv"
    write_table(path, [row for row in read_table(drawn) if row["label"] < "DRCT"], ["id", "label", "caption"])
    return path


@pytest.fixture(scope="module")
def run(captions, tmp_path_factory):
    out = tmp_path_factory.mktemp("runs") / "run"
    train(out, "experiment=text_svm", "folds=2", f"data.path={captions}")
    return out


@pytest.fixture(scope="module")
def seeing(drawn, tiny_resnet, tmp_path_factory):
    out = tmp_path_factory.mktemp("runs") / "seeing"
    train(out, "experiment=resnet_pinv", f"backbone={tiny_resnet}", "network_size=32", f"data.path={drawn}")
    return out


@pytest.fixture
def commands(run, seeing, captions, drawn, tmp_path, monkeypatch):
    """Each command as a function that writes, or replaces, a result in `tmp_path/out`."""
    monkeypatch.setattr("figcls.curation.review.similarity.embed", mean_colours)
    monkeypatch.setattr("figcls.report.results.make_exhibits", lambda *_: {})  # the plots take most of the time
    out, image = tmp_path / "out", drawn.parent / "images/figure-001.jpg"
    settings = "experiment=text_svm", "folds=2", f"data.path={captions}", "overwrite=true"
    return {
        "train": lambda: try_training(*settings, f"out={out}"),
        "evaluate": lambda: figcls("evaluate", run, captions, "--out", out, "--overwrite"),
        "predict": lambda: figcls("predict", run, captions, "--out", out / "p.csv", "--overwrite"),
        "compare": lambda: figcls("compare", run, "--out", out / "c.html", "--overwrite"),
        "review": lambda: figcls("review", image, "--out", out / "r.html", "--overwrite"),
        "extract": lambda: figcls("extract", image, "--out", out, "--overwrite"),
        "sort": lambda: figcls("sort", image, "--out", out, "--model", seeing, "--overwrite"),
        "export": lambda: figcls("export", image, "--out", out, "--overwrite"),
        "paper": lambda: exit_code(lambda: paper.main([run], out), []),
    }


RESULTS = {"train": "metrics.json", "evaluate": "metrics.json", "predict": "p.csv", "compare": "c.html"}
RESULTS |= {"review": "r.html", "extract": "manifest.csv", "paper": "figure4.png", "sort": "review.html"}
RESULTS |= {"export": "README.md"}


@contextmanager
def failing_rename(step, folder, for_good=False):
    """The rename of this number out of a work folder in `folder`, or of an earlier result into it, fails."""
    steps, failed = count(), []

    def guarded(rename):
        def call(source, target, **options):
            crossing = ("unfinished" in str(source)) != ("unfinished" in str(target))
            if (for_good and failed) or (crossing and Path(source).is_relative_to(folder) and next(steps) == step):
                failed.append(source)
                raise OSError(errno.EIO, "Input/output error")
            return rename(source, target, **options)

        return call

    with pytest.MonkeyPatch.context() as patch:
        for name in ("rename", "replace"):
            patch.setattr(os, name, guarded(getattr(os, name)))
        yield failed


@pytest.mark.parametrize("name", RESULTS)
def test_a_failure_at_each_step_of_publishing_keeps_the_old_result_and_the_new(name, commands, tmp_path, capsys):
    out, start = tmp_path / "out", tmp_path / "start"
    assert commands[name]() == 0
    (out / "notes.txt").write_text("mine")
    before = contents(shutil.copytree(out, start))
    for step in count():
        capsys.readouterr()
        with failing_rename(step, out) as failed:
            code = commands[name]()
        if not failed:
            break
        assert code == 1 and "Error" in capsys.readouterr().err and contents(out) == before
        assert failed[0].exists() and any("unfinished" in file for file in contents(out, hidden=True))
        shutil.rmtree(out)
        shutil.copytree(start, out)
    assert step and code == 0 and contents(out) == contents(out, hidden=True) and (out / "notes.txt").exists()


@pytest.mark.parametrize("name", RESULTS)
def test_after_a_failure_the_same_command_delivers(name, commands, tmp_path):
    with failing_rename(0, tmp_path):
        assert commands[name]() == 1
    assert commands[name]() == 0 and (tmp_path / "out" / RESULTS[name]).exists()
    assert not list(tmp_path.rglob("*unfinished*"))


def write_run(out, files, overwrite=True):
    with run_folder(out, overwrite, "overwrite") as run:
        run.resume_or_clear("")
        for name, text in files.items():
            (run.files / name).parent.mkdir(exist_ok=True)
            (run.files / name).write_text(text)


def test_a_run_that_is_killed_at_any_step_of_publishing_arrives_with_the_next_command(tmp_path):
    old = {"metrics.json": "1", "model/same": "x", "model/weights": "old", "gone/old": ""}
    new = {"metrics.json": "2", "model/same": "x", "model/weights": "new", "new": ""}
    for step in count():
        out = tmp_path / str(step)
        write_run(out, old)
        with failing_rename(step, out, for_good=True) as failed, pytest.raises(FigclsError, match="It is finished"):
            write_run(out, new)
            raise FigclsError("It is finished")
        visible = {name: data.decode() for name, data in contents(out).items() if name != RECORD}
        assert "metrics.json" not in visible or visible in (old, new)
        if not failed:
            break
        with pytest.raises(ZeroDivisionError), run_folder(out, False, "overwrite"):
            _ = 1 / 0
        assert contents(out, hidden=True) == {name: text.encode() for name, text in new.items()} | {
            RECORD: (out / RECORD).read_bytes()
        }
        assert not (out / "gone").exists()
    assert step == 9


@pytest.mark.parametrize("name", RESULTS)
def test_what_another_program_wrote_is_not_replaced(name, commands, tmp_path, capsys):
    out = tmp_path / "out"
    for file in ("config.yaml", "metrics.json", "model/model.json", "00001/x", "projector.pdf", RESULTS[name]):
        (out / file).parent.mkdir(parents=True, exist_ok=True)
        (out / file).write_text('{"experiment": 1}' if file.endswith("json") else "id,image,label\n1,a.png,CT\n")
    before = contents(out, hidden=True)
    assert commands[name]() == 1 and "Error" in capsys.readouterr().err
    assert contents(out, hidden=True) == before


@pytest.mark.parametrize("marked", [True, False])
def test_a_replaced_run_keeps_the_users_files_and_edits(marked, commands, tmp_path):
    out = tmp_path / "out"
    assert commands["train"]() == 0
    mine = {"model/notes.txt": b"a", "projector_ideas.md": b"b", "00001/scan.png": b"c", "suspects.csv": b"edited"}
    for name, data in mine.items():
        (out / name).parent.mkdir(exist_ok=True)
        (out / name).write_bytes(data)
    if not marked:  # as version 0.2 wrote it
        (out / RECORD).unlink()
        os.utime(out / "suspects.csv", (0, (out / "metrics.json").stat().st_mtime + 60))
    assert commands["train"]() == 0
    mine["suspects-kept.csv"] = mine.pop("suspects.csv")
    written = {*json.loads((out / RECORD).read_bytes())["files"], RECORD}
    assert {name: data for name, data in contents(out).items() if name not in written} == mine


def test_a_run_arrives_in_a_folder_that_cannot_be_renamed(captions, tmp_path, monkeypatch):
    """As a mount point cannot, and the working folder should not."""
    (tmp_path / "lost+found").mkdir()
    monkeypatch.chdir(tmp_path)
    before = tmp_path.stat().st_ino, tmp_path.parent.stat().st_mtime_ns
    for _ in range(2):
        train(Path(), "experiment=text_svm", "folds=2", f"data.path={captions}", "overwrite=true")
    assert read_metrics(tmp_path) and (tmp_path.stat().st_ino, tmp_path.parent.stat().st_mtime_ns) == before


def test_predict_replaces_only_its_own_answers(run, captions, tmp_path, capsys):
    shutil.copy(captions, tmp_path / "labels.csv")
    Image.new("L", (4, 4)).save(tmp_path / "image", "PNG")
    for target in (tmp_path / "labels.csv", tmp_path / "image", run / "predictions.csv", *(run / "model").iterdir()):
        before = target.read_bytes()
        assert figcls("predict", run, captions, "--out", target, "--overwrite") == 1
        assert target.read_bytes() == before
    assert figcls("predict", run, captions, "--out", tmp_path / "p.csv") == 0
    assert figcls("predict", run, captions, "--out", tmp_path / "p.csv") == 1
    assert "replace it with --overwrite" in capsys.readouterr().err


def test_labels_typed_into_the_answers_are_kept_until_they_reach_the_input(run, captions, tmp_path, capsys):
    source, out = tmp_path / "in.csv", tmp_path / "p.csv"
    write_table(source, read_table(captions), ["id", "caption"])
    assert figcls("predict", run, source, "--out", out) == 0
    rows = read_table(out)
    write_table(out, [rows[0] | {"label": "typed"}, *rows[1:]], list(rows[0]))
    assert figcls("predict", run, source, "--out", out, "--overwrite") == 1
    assert "has labels that the input lacks" in capsys.readouterr().err
    assert figcls("predict", run, out, "--out", out, "--overwrite") == 0 and read_table(out)[0]["label"] == "typed"
    os.utime(source, (0, out.stat().st_mtime + 1))  # saved since, so she has removed the label
    assert figcls("predict", run, source, "--out", out, "--overwrite") == 0


def test_of_two_commands_that_write_one_file_one_is_refused(run, captions, tmp_path, capsys):
    with result_file(tmp_path / "p.csv", False, lambda _: True) as file:
        assert figcls("predict", run, captions, "--out", tmp_path / "p.csv") == 1
        file.write_text("first")
    assert "Another command" in capsys.readouterr().err and contents(tmp_path, hidden=True) == {"p.csv": b"first"}


def test_a_file_that_appears_during_the_work_is_kept_and_so_is_the_work(tmp_path):
    with (
        pytest.raises(FigclsError, match="The finished file is"),
        result_file(tmp_path / "p", True, lambda _: False) as f,
    ):
        f.write_text("ours")
        (tmp_path / "p").write_text("hers")
    assert ((tmp_path / "p").read_text(), f.read_text()) == ("hers", "ours")


def test_runs_without_a_name_get_a_folder_each_and_find_their_own_checkpoint(tmp_path):
    with numbered_run_folder(tmp_path / "auto", "a") as first:
        first.resume_or_clear("a")
        (first.files / "metrics.json").touch()
        with pytest.raises(KeyboardInterrupt), numbered_run_folder(tmp_path / "auto", "b") as second:
            second.resume_or_clear("b")
            second.checkpoint.touch()
            raise KeyboardInterrupt
    with numbered_run_folder(tmp_path / "auto", "c") as third, numbered_run_folder(tmp_path / "auto", "b") as again:
        again.resume_or_clear("b")
        assert again.checkpoint.exists()
    assert [run.out.name for run in (first, second, third, again)] == ["auto", "auto-2", "auto-3", "auto-2"]


def test_another_programs_multirun_is_not_replaced(tmp_path):
    (tmp_path / "multirun.yaml").write_text("theirs")
    assert exit_code(train_module.main, ["-m", "seed=1,2", f"out={tmp_path}"]) == 1
    assert contents(tmp_path) == {"multirun.yaml": b"theirs"}


@pytest.fixture
def windows(tmp_path, monkeypatch):
    """Windows neither deletes nor renames what is open or mapped, nor lets two threads replace one file at once."""
    refused, replacing = [], set()

    def in_use():
        paths = [line.split(maxsplit=5)[-1] for line in Path("/proc/self/maps").read_text().splitlines()]
        paths += [os.path.realpath(link) for link in Path("/proc/self/fd").iterdir()]
        return [path for path in paths if path.startswith(str(tmp_path)) and os.path.isfile(path)]  # noqa: PTH113

    def guarded(change):
        def call(*paths, **options):
            folder = f"/proc/self/fd/{options['dir_fd']}" if options.get("dir_fd") else "."
            names = [os.path.realpath(Path(folder, path)) for path in paths]
            if names[-1] in replacing or any(Path(used).is_relative_to(name) for used in in_use() for name in names):
                refused.append(names)
                raise PermissionError(errno.EACCES, "The file is being used by another process")
            replacing.add(names[-1])
            if threading.current_thread() is not threading.main_thread():
                threading.Event().wait(0.01)
            replacing.discard(names[-1])
            return change(*paths, **options)

        return call

    for name in ("rename", "replace", "unlink", "remove"):
        monkeypatch.setattr(os, name, guarded(getattr(os, name)))
    return refused


@pytest.mark.skipif(sys.platform != "linux", reason="finds the open files in /proc")
@pytest.mark.parametrize("name", [*RESULTS, "network", "article"])
def test_each_command_obeys_the_rules_of_windows(name, commands, windows, drawn, tiny_resnet, tmp_path):
    out = tmp_path / "out"
    figures = "".join(f'<fig><graphic href="figure-00{number}.jpg"/></fig>' for number in range(1, 9))
    article = shutil.copytree(drawn.parent / "images", tmp_path / "article") / "a.xml"
    article.write_text(f"<article><body><p>Text</p>{figures}</body></article>")
    network = "experiment=finetune", f"backbone={tiny_resnet}", "network_size=32", "fit.epochs=1", "overwrite=true"
    commands["network"] = lambda: try_training(*network, f"data.path={drawn}", f"out={out}")
    commands["article"] = lambda: figcls("extract", article, "--out", out, "--overwrite")
    assert (commands[name](), commands[name]()) == (0, 0)
    assert not windows and contents(out) and not list(tmp_path.rglob("*unfinished*"))
