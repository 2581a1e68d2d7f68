import importlib
import shutil
import signal
import subprocess
import sys
import time

import pytest
import torch
from PIL import Image

import figcls
from figcls.data.figure import Figure
from figcls.errors import FigclsError
from figcls.features import identity
from figcls.features.cache import RowCache
from figcls.features.extraction import FeatureSet

SEEN = []


@figcls.register("test_brightness")
class Brightness(figcls.Extractor):
    def __init__(self, offset=0):
        super().__init__()
        self.offset = offset
        self.register_buffer("gain", torch.ones(()))

    def forward(self, images):
        SEEN.extend(images)
        return images.float().mean((2, 3)) * self.gain + self.offset


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FIGCLS_CACHE", str(tmp_path / "cache"))
    SEEN.clear()


@pytest.fixture
def figures(tmp_path):
    for level in range(11):
        Image.new("L", (20, 10), level).save(tmp_path / f"{level}.png")
    return [Figure(str(level), tmp_path / f"{level}.png") for level in range(11)]


def feature_set(size=8, **settings):
    return FeatureSet({"a": {"extractor": {"kind": "test_brightness", **settings}}}, {"size": size})


def levels(features, figures):
    return features.extract(figures).blocks["a"][:, 0].tolist()


def test_a_second_pass_extracts_nothing_even_under_other_names(figures, tmp_path):
    assert levels(feature_set(), figures) == list(range(11))
    copy = Figure("copy", shutil.copy(figures[3].image, tmp_path / "copy.jpg"))
    assert levels(feature_set(), [copy, *figures[::-1]]) == [3, *range(10, -1, -1)]
    assert len(SEEN) == 11


def test_a_changed_image_setting_size_or_weight_is_a_miss(figures):
    features = feature_set()
    levels(features, figures[:1])
    Image.new("L", (20, 10), 99).save(figures[0].image)
    assert levels(features, figures[:1]) == [99]
    assert levels(feature_set(offset=1), figures[:1]) == [100]
    features.extractors["a"].gain *= 2
    assert levels(features, figures[:1]) == [198]
    levels(feature_set(size=None), figures[:1])
    assert [tuple(image.shape[1:]) for image in SEEN] == [(8, 8)] * 4 + [(10, 20)]


def test_changed_code_in_an_imported_module_is_a_miss(figures, tmp_path, monkeypatch):
    package = tmp_path / "outside"
    package.mkdir()
    (package / "__init__.py").write_text(
        "import figcls\nfrom .numbers import VALUE\n@figcls.register('test_outside')\n"
        "class Outside(figcls.Extractor):\n    def forward(self, images): return images[:, 0, 0] * 0.0 + VALUE\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    for value in (1, 22):
        (package / "numbers.py").write_text(f"VALUE = {value}")
        for name in ("outside", "outside.numbers"):
            sys.modules.pop(name, None)
        identity._source_hash.cache_clear()
        importlib.import_module("outside")
        assert levels(FeatureSet({"a": {"extractor": {"kind": "test_outside"}}}), figures[:1]) == [value]


def test_bad_files_get_their_own_cause_and_disturb_no_other_row(figures, tmp_path):
    figures[1].image.write_bytes(b"<html>")
    figures[5].image.write_bytes(b"<html>")
    figures[7].image.unlink()
    figures[9].image = None
    extracted = feature_set().extract(figures)
    assert extracted.blocks["a"][:, 0].tolist() == [0, 0, 2, 3, 4, 0, 6, 0, 8, 0, 10]
    causes = {row: error for row, error in enumerate(extracted.errors) if error}
    assert list(causes) == [1, 5, 7, 9]
    assert "1.png" in causes[1] and "5.png" in causes[5] and "No such file" in causes[7] and "no image" in causes[9]


def test_blocks_with_one_spec_share_one_pass(figures):
    block = {"extractor": {"kind": "test_brightness"}}
    assert list(FeatureSet({"a": block, "b": block}).extract(figures).blocks) == ["a", "b"]
    assert len(SEEN) == 11


WRITER = """
import itertools, numpy as np
from figcls.features.cache import RowCache
for start in itertools.count(0, 20):
    RowCache("shared").put({str(n): np.full(5000, n, np.float32) for n in range(start, start + 20)})
    print(flush=True)
"""


def test_two_writers_at_once_killed_mid_write_leave_only_whole_rows():
    writers = [subprocess.Popen([sys.executable, "-c", WRITER], stdout=subprocess.PIPE) for _ in range(2)]
    for writer in writers:
        assert writer.stdout.readline()
    time.sleep(0.05)
    for writer in writers:
        writer.kill()
        writer.communicate()
        assert writer.returncode == -signal.SIGKILL
    rows = dict(RowCache("shared").get(map(str, range(100_000))))
    assert rows and len(rows) % 20 == 0
    assert all(len(row) == 5000 and (row == int(name)).all() for name, row in rows.items())


def test_a_damaged_cache_says_that_it_can_be_deleted():
    cache = RowCache("damaged")
    cache.put({})
    cache.path.write_bytes(b"not a database" * 100)
    with pytest.raises(FigclsError, match="Deleting it is safe"):
        list(cache.get(["a"]))
