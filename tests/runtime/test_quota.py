import os

import pytest

from figcls.runtime import quota, startup


@pytest.mark.parametrize(
    ("groups", "files", "cores"),
    [
        ("0::/", {"cpu.max": "250000 100000"}, 3),
        ("0::/", {"cpu.max": "10000 100000"}, 1),
        ("0::/", {"cpu.max": "max 100000"}, 64),
        ("0::/", {"cpu.max": "9900000 100000"}, 64),
        ("0::/pod/app", {"pod/cpu.max": "400000 100000", "pod/app/cpu.max": "800000 100000"}, 4),
        ("3:cpu,cpuacct:/docker/1", {"cpu/cpu.cfs_quota_us": "200000", "cpu/cpu.cfs_period_us": "100000"}, 2),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 64),
        ("nonsense", {}, 64),
    ],
)
def test_the_tightest_quota_counts(groups, files, cores, tmp_path, monkeypatch):
    monkeypatch.setattr(quota, "visible_cores", lambda: 64)
    for name, text in ({f"sys/fs/cgroup/{n}": t for n, t in files.items()} | {"proc/self/cgroup": groups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert quota.usable_cores(tmp_path) == cores


@pytest.mark.parametrize(("usable", "own", "threads"), [(3, None, "3"), (3, "7", "7"), (64, None, None)])
def test_commands_tell_torch_the_quota_unless_the_user_has_chosen(usable, own, threads, monkeypatch):
    monkeypatch.setattr(startup, "visible_cores", lambda: 64)
    monkeypatch.setattr(startup, "usable_cores", lambda: usable)
    monkeypatch.setattr(os, "environ", {"OMP_NUM_THREADS": own} if own else {})
    startup.keep_to_quota()
    assert os.environ.get("OMP_NUM_THREADS") == threads
