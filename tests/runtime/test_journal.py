from contextlib import closing
from pathlib import Path

from figcls.runtime.journal import Journal
from figcls.runtime.workers import Threads, allowance


class Backwards:
    """Workers that finish the last task first."""

    def map(self, function, items, batch=1):
        return map(function, list(items)[::-1])


def read_all(folder, names, context=None):
    """The files' texts, and the names of those that had to be read."""
    done = []

    def read(name, watched):
        watched.add(folder / name)
        done.append(name)
        if name == "moody":
            watched.distrust()
        return Path(folder, name).read_text()

    with closing(Journal(Backwards(), folder / "journal.db", context)) as journal:
        return list(journal.map(read, enumerate(names))), sorted(done)


def test_results_come_in_order_and_only_what_may_have_changed_is_done_again(tmp_path):
    for name in (names := ["a", "b", "moody"]):
        (tmp_path / name).write_text(name)
    assert read_all(tmp_path, names) == (list(enumerate(names)), names)
    (tmp_path / "b").write_text("new")
    assert read_all(tmp_path, names) == ([(0, "a"), (1, "new"), (2, "moody")], ["b", "moody"])
    assert read_all(tmp_path, names, context="another model")[1] == names


def test_a_damaged_journal_is_begun_anew(tmp_path):
    (tmp_path / "a").write_text("a")
    (tmp_path / "journal.db").write_bytes(b"not a database" * 100)
    assert read_all(tmp_path, ["a"]) == ([(0, "a")], ["a"])


def test_tasks_share_out_the_cores(monkeypatch):
    monkeypatch.setattr(allowance, "cores", 6)
    shares = [list(Threads().map(lambda _: allowance.cores, range(count))) for count in (1, 2, 7)]
    assert shares == [[6], [3, 3], [1] * 7] and allowance.cores == 6
