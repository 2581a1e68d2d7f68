import os
import time

import pytest

from figcls.data.figure import Figure
from figcls.features import digests
from figcls.features.digests import LARGE_FILE, digest_of, image_digests

CONTENT = bytes(LARGE_FILE)


@pytest.fixture
def reads(monkeypatch):
    """The files that are read for their digest."""
    paths, opened = [], digests.opened
    monkeypatch.setattr(digests, "opened", lambda path: paths.append(path.name) or opened(path))
    return paths


@pytest.fixture
def large(tmp_path, monkeypatch):
    monkeypatch.setattr(digests, "SETTLED", 0)
    (tmp_path / "large.tif").write_bytes(CONTENT)
    if os.name != "posix" or not (tmp_path / "large.tif").stat().st_ctime_ns % digests.COARSE:
        pytest.skip("this file system keeps no change times")
    return Figure("large", tmp_path / "large.tif")


def test_an_unchanged_large_file_is_read_once(large, reads):
    assert image_digests([large, large]) == image_digests([large]) * 2 == [digest_of(CONTENT)] * 2
    assert reads == ["large.tif"]


def test_a_change_that_keeps_the_size_and_the_date_is_seen(large):
    image_digests([large])
    before, other = large.image.stat(), CONTENT[:-1] + b"x"
    time.sleep(0.02)
    large.image.write_bytes(other)
    os.utime(large.image, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert image_digests([large]) == [digest_of(other)]


@pytest.mark.parametrize(("doubt", "value"), [("SETTLED", 10**12), ("COARSE", 1)])
def test_a_fresh_file_or_a_coarse_clock_is_not_trusted(large, reads, monkeypatch, doubt, value):
    monkeypatch.setattr(digests, doubt, value)
    assert image_digests([large]) == image_digests([large])
    assert len(reads) == 2


def test_a_file_past_the_limit_is_refused_unread(large, monkeypatch):
    monkeypatch.setattr(digests, "LARGEST_FILE", 10)
    assert "too large" in str(image_digests([large])[0])
