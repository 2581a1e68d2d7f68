"""The schedule that feeds a GPU, tried on the CPU."""

import logging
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
from figcls.engine.batches import Need
from figcls.engine.cache import Cache
from figcls.engine.engine import Engine
from figcls.engine.gathering import Gathering
from figcls.errors import FigclsError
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
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=2**13 if "little" in case else 2**32))
    state = torch.get_rng_state()
    found = Engine(FeatureSet(BLOCKS, {"size": 16})).extract(figures)
    assert found.errors == expected.errors and [row for row, error in enumerate(found.errors) if error] == [5]
    torch.testing.assert_close(found.blocks, expected.blocks, atol=0, rtol=0)
    assert (tmp_path / f"{os.getpid()}.pid").exists() != (case == "processes" and sys.platform == "linux")
    assert torch.equal(state, torch.get_rng_state())


def sizes_on(gibibytes, side, monkeypatch):
    monkeypatch.setattr("torch.cuda.get_device_properties", lambda _: SimpleNamespace(total_memory=gibibytes * 2**30))
    return schedule.choose_sizes(
        torch.device("cuda"), [Need("image", View(side), None), Need("caption", View(9), None)]
    )


def test_the_batch_follows_the_card_and_the_images(monkeypatch):
    large, small, wide = (sizes_on(*case, monkeypatch) for case in ((80, 224), (4, 224), (80, 1024)))
    assert (large.inputs, small.inputs, wide.inputs) == (128, 32, 32)
    assert large.figures == small.figures  # so ranks with different cards agree on their shares
    assert wide.nbytes == wide.figures * 3 * 1024**2 <= schedule.BATCH_BYTES
    assert sizes_on(2, 4096, monkeypatch).inputs == 1
    assert sizes_on(80, None, monkeypatch).nbytes is None


def test_the_user_sets_the_batch(figures, monkeypatch):
    monkeypatch.setenv("FIGCLS_BATCH_SIZE", "7")
    assert Engine(FeatureSet(BLOCKS, {"size": 16})).extract(figures).blocks["vandal"].max() == 7
    monkeypatch.setenv("FIGCLS_BATCH_SIZE", "512")
    assert sizes_on(4, 224, monkeypatch)[:2] == (512, 512)
    for wrong in ("0", "many"):
        monkeypatch.setenv("FIGCLS_BATCH_SIZE", wrong)
        with pytest.raises(FigclsError, match="FIGCLS_BATCH_SIZE must be"):
            sizes_on(4, 224, monkeypatch)


@pytest.mark.skipif(sys.platform != "linux", reason="only there do processes decode")
@pytest.mark.parametrize(
    ("cores", "free", "side", "processes"),
    [(256, 2**40, 224, 16), (6, 2**40, 224, 4), (256, 2**31, 224, 16), (256, 2**31, 1024, 4), (256, 2**26, 224, 0)],
)
def test_decoding_processes_are_few_enough_for_cores_and_shared_memory(cores, free, side, processes, monkeypatch):
    monkeypatch.setattr(schedule, "CORES", cores)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=free))
    assert schedule.count_processes(sizes_on(80, side, monkeypatch).nbytes) == processes


def with_memory_for(engine, most):
    compute = engine.calls["foh"]

    def call(images):
        if len(images) > most:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return compute(images)

    engine.calls["foh"] = call
    return engine


def test_a_batch_that_does_not_fit_is_halved_for_good(figures, monkeypatch, caplog):
    monkeypatch.setenv("FIGCLS_BATCH_SIZE", "12")
    monkeypatch.setattr("torch.get_num_threads", lambda: 1)  # as on a GPU
    features = FeatureSet({"foh": BLOCKS["foh"]}, {"size": 16})
    with caplog.at_level(logging.INFO, "figcls"):
        found = with_memory_for(Engine(features, Cache(False)), 5).extract(figures)
    assert torch.equal(found.blocks["foh"], Engine(features, Cache(False)).extract(figures).blocks["foh"])
    assert [message.rpartition("=")[2] for message in caplog.messages] == ["6.", "3."]
    with pytest.raises(FigclsError, match="not enough free memory for one figure"):
        with_memory_for(Engine(features, Cache(False)), 0).extract(figures)


@figcls.register("test_glutton")
class Glutton(figcls.Extractor):
    """Asks for an eighth of the GPU's memory for each image."""

    def forward(self, images):
        eighth = torch.cuda.get_device_properties(images.device).total_memory // 8
        images.new_empty(len(images), eighth)
        return images[:, :, 0, 0].float()


@pytest.mark.gpu
def test_a_real_gpu_recovers_from_running_out_of_memory(figures):
    engine = Engine(FeatureSet({"a": {"extractor": {"kind": "test_glutton"}}}, {"size": 16}).cuda())
    assert engine.extract(figures[6:]).blocks["a"][:, 0].tolist() == [11 * index for index in range(6, 23)]
    assert engine.halving.most < 8
    torch.cuda.empty_cache()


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
