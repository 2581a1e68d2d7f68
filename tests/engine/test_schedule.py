"""The schedule that feeds a GPU, tried on the CPU."""

import os
import shutil
import sys
from types import SimpleNamespace

import pytest
import torch
from PIL import Image

import figcls
from figcls.data.figure import Figure
from figcls.data.images.views import View, open_views
from figcls.engine import batches, schedule
from figcls.engine.engine import Engine
from figcls.engine.gathering import Gathering
from figcls.features.feature_set import FeatureSet


@figcls.register("test_vandal")
class Vandal(figcls.Extractor):
    """Gives the size of its batch, and wipes it."""

    def __init__(self, side=None):
        super().__init__()
        self.view = View(side) if side else None

    def forward(self, images):
        return images.zero_()[:, :1, 0, 0] + len(images)


BLOCKS = {"vandal": {"extractor": {"kind": "test_vandal"}}, "foh": {"extractor": {"kind": "foh"}}}


@pytest.fixture
def figures(tmp_path, monkeypatch):
    monkeypatch.setenv("FIGCLS_CACHE", str(tmp_path / "cache"))
    for index in range(23):
        Image.new("RGB", (20 + index, 10), (11 * index, 90, 0)).save(tmp_path / f"{index}.png")
    (tmp_path / "5.png").write_bytes(b"<html>")
    return [Figure(str(index), tmp_path / f"{index}.png") for index in range(23)]


@pytest.mark.parametrize("case", ["processes", "little shared memory", "a picture in memory"])
def test_a_fed_device_gets_the_same_rows(case, figures, tmp_path, monkeypatch):
    if case == "a picture in memory":
        figures[0].image = Image.open(figures[0].image)
    monkeypatch.setitem(schedule.FIGURES, "cpu", 4)
    expected = Engine(FeatureSet(BLOCKS, {"size": 16})).extract(figures)

    def noting_the_process(*arguments):
        (tmp_path / f"{os.getpid()}.pid").touch()
        return open_views(*arguments)

    monkeypatch.setenv("FIGCLS_CACHE", str(tmp_path / "empty"))
    monkeypatch.setattr(batches, "open_views", noting_the_process)
    monkeypatch.setattr(schedule, "FED_BY_PROCESSES", {"cpu"})
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=2**26 if "little" in case else 2**32))
    state = torch.get_rng_state()
    found = Engine(FeatureSet(BLOCKS, {"size": 16})).extract(figures)
    assert found.errors == expected.errors and [row for row, error in enumerate(found.errors) if error] == [5]
    torch.testing.assert_close(found.blocks, expected.blocks, atol=0, rtol=0)
    assert (tmp_path / f"{os.getpid()}.pid").exists() != (case == "processes" and sys.platform == "linux")
    assert torch.equal(state, torch.get_rng_state())


def test_an_extractor_that_changes_its_input_disturbs_no_other(figures):
    rows = Engine(FeatureSet(BLOCKS, {"size": 16})).extract(figures).blocks["foh"]
    assert torch.equal(
        rows[22:], figcls.features.create("foh")(open_views(figures[22].image, [View(16)])[View(16)][None])
    )


def test_cached_descriptors_at_native_size_do_not_cost_a_network_its_batches(figures):
    native = {"foh": BLOCKS["foh"]}
    Engine(FeatureSet(native)).extract(figures[6:])
    both = FeatureSet(native | {"network": {"extractor": {"kind": "test_vandal", "side": 8}}})
    assert Engine(both).extract(figures[6:]).blocks["network"].max() == schedule.INPUTS["cpu"]


@pytest.mark.parametrize("ranks", [2, 3, 30])
def test_the_shares_of_several_ranks_gather_to_one_ranks_rows(ranks, figures, monkeypatch):
    monkeypatch.setitem(schedule.FIGURES, "cpu", 4)
    for figure in figures:
        figure.caption = "liver " * int(figure.id) + "gel"
    features = FeatureSet({"foh": BLOCKS["foh"], "words": {"extractor": {"kind": "words"}}}, {"size": 16})
    features.extractors["words"].prepare(["gel liver"])
    engine, gathering = Engine(features), Gathering(len(figures))
    shares = [list(engine.batches(figures, rank, ranks)) for rank in reversed(range(ranks))]
    for batch in (batch for share in shares for batch in share):
        gathering.add(batch.rows, engine.run(batch))
    found, expected = gathering.result(), engine.extract(figures)
    assert len(set(map(len, shares))) == 1 and found.errors == expected.errors
    assert found.blocks["words"].to_dense()[:, 1].tolist() == list(range(23))
    assert torch.equal(found.blocks["foh"], expected.blocks["foh"])
