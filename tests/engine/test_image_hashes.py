import os
import time

import pytest

from figcls.data.figure import Figure
from figcls.engine import image_hashes as module
from figcls.engine.cache import Cache
from figcls.runtime.hashing import hash_bytes

CONTENT = bytes(module.LARGE_FILE)


def hashes(figures):
    return [hashed or error for hashed, error in zip(*module.image_hashes(figures, Cache()), strict=True)]


@pytest.fixture
def reads(monkeypatch):
    """The files that are read for their hash."""
    paths, read_file = [], module.read_file
    monkeypatch.setattr(module, "read_file", lambda path: paths.append(path.name) or read_file(path))
    return paths


@pytest.fixture
def large(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "SETTLED", 0)
    (tmp_path / "large.tif").write_bytes(CONTENT)
    if os.name != "posix" or not (tmp_path / "large.tif").stat().st_ctime_ns % module.COARSE:
        pytest.skip("this file system keeps no change times")
    return Figure("large", tmp_path / "large.tif")


def test_an_unchanged_large_file_is_read_once(large, reads):
    assert hashes([large, large]) == hashes([large]) * 2 == [hash_bytes(CONTENT)] * 2
    assert reads == ["large.tif"]


def test_a_change_that_keeps_the_size_and_the_date_is_seen(large):
    hashes([large])
    before, other = large.image.stat(), CONTENT[:-1] + b"x"
    time.sleep(0.02)
    large.image.write_bytes(other)
    os.utime(large.image, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert hashes([large]) == [hash_bytes(other)]


@pytest.mark.parametrize(("doubt", "value"), [("SETTLED", 10**12), ("COARSE", 1)])
def test_a_fresh_file_or_a_coarse_clock_is_not_trusted(large, reads, monkeypatch, doubt, value):
    monkeypatch.setattr(module, doubt, value)
    assert hashes([large]) == hashes([large])
    assert len(reads) == 2


def test_a_file_past_the_limit_is_refused_unread(large, monkeypatch):
    monkeypatch.setattr("figcls.data.images.reader.LARGEST_FILE", 10)
    assert "too large" in str(hashes([large])[0])
