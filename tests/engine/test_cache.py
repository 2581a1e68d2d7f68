import importlib
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import torch
from PIL import Image

import figcls
from figcls.data.figure import Figure
from figcls.engine import cache_keys
from figcls.engine.cache import Cache
from figcls.engine.engine import Engine
from figcls.features.feature_set import FeatureSet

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
    return Engine(features).extract(figures).blocks["a"][:, 0].tolist()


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


def test_changed_code_in_an_imported_module_is_a_miss_and_a_reworded_message_is_not(figures, tmp_path, monkeypatch):
    package = tmp_path / "outside"
    package.mkdir()
    (package / "__init__.py").write_text(
        "import figcls\nfrom .numbers import VALUE\n@figcls.register('test_outside')\n"
        "class Outside(figcls.Extractor):\n    def forward(self, images): return images[:, 0, 0] * 0.0 + VALUE\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    tables = []
    for value, message in ((1, "No"), (22, "No"), (22, "Not so")):
        (package / "numbers.py").write_text(
            f"'{message}'\nVALUE = {value}\nif not VALUE: raise ValueError('{message}')"
        )
        for name in ("outside", "outside.numbers"):
            sys.modules.pop(name, None)
        for remembered in (cache_keys.source_hash, cache_keys._parsed, cache_keys._code_of):
            remembered.cache_clear()
        importlib.import_module("outside")
        assert levels(FeatureSet({"a": {"extractor": {"kind": "test_outside"}}}), figures[:1]) == [value]
        tables.append(len(list(tmp_path.rglob("*.sqlite"))))
    assert tables == [1, 2, 2]


def test_bad_files_get_their_own_cause_and_disturb_no_other_row(figures, tmp_path):
    figures[1].image.write_bytes(b"<html>")
    figures[5].image.write_bytes(b"<html>")
    figures[7].image.unlink()
    figures[9].image = None
    extracted = Engine(feature_set()).extract(figures)
    assert extracted.blocks["a"][:, 0].tolist() == [0, 0, 2, 3, 4, 0, 6, 0, 8, 0, 10]
    causes = {row: error for row, error in enumerate(extracted.errors) if error}
    assert list(causes) == [1, 5, 7, 9]
    assert "1.png" in causes[1] and "5.png" in causes[5] and "not found" in causes[7] and "no image" in causes[9]


def test_blocks_with_one_spec_share_one_pass(figures):
    block = {"extractor": {"kind": "test_brightness"}}
    assert list(Engine(FeatureSet({"a": block, "b": block})).extract(figures).blocks) == ["a", "b"]
    assert len(SEEN) == 11


WRITER = """
import itertools, numpy as np
from figcls.engine.cache import Cache
for start in itertools.count(0, 20):
    Cache().put("shared", {str(n): np.full(5000, n, np.float32).tobytes() for n in range(start, start + 20)})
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
    rows = Cache().get("shared", map(str, range(100_000)))
    assert rows and len(rows) % 20 == 0
    assert all(row == np.full(5000, int(name), np.float32).tobytes() for name, row in rows.items())


def test_a_damaged_table_is_started_anew(figures, tmp_path):
    levels(feature_set(), figures)
    next(tmp_path.rglob("*.sqlite")).write_bytes(b"not a database" * 100)
    assert levels(feature_set(), figures) == levels(feature_set(), figures) == list(range(11))
    assert len(SEEN) == 22


@pytest.mark.parametrize("place", ["off", "0.png/cache"])
def test_a_cache_that_is_off_or_cannot_be_written_falls_away(place, figures, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FIGCLS_CACHE", place)
    assert levels(feature_set(), figures) == levels(feature_set(), figures) == list(range(11))
    assert len(SEEN) == 22 and len(list(tmp_path.iterdir())) == 11


def test_the_cache_keeps_to_its_limit_and_drops_what_is_oldest(tmp_path, monkeypatch):
    monkeypatch.setenv("FIGCLS_CACHE_GB", "0.001")
    cache, (old, new) = Cache(), (f"{name}-{'0' * 32}" for name in ("old", "new"))
    cache.put(old, {"a": bytes(300_000)})
    (cache.folder / "mine.sqlite").write_text("mine")
    for number in range(40):
        cache.put(new, {str(number): bytes(50_000)})
        assert sum(path.stat().st_size for path in cache.folder.iterdir()) <= 1_000_004
    kept = sorted(map(int, cache.get(new, map(str, range(40)))))
    assert not cache.get(old, "a") and kept == list(range(kept[0], 40)) and len(kept) > 12
    assert (cache.folder / "mine.sqlite").exists()
