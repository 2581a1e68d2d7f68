"""Choosing a GPU and its precision, with made-up cards."""

from types import SimpleNamespace

import pytest
import torch

from figcls.errors import FigclsError
from figcls.runtime import devices
from figcls.runtime.console import print_error
from figcls.runtime.devices import choose_device, exact_float32

BUILD = ["sm_75", "sm_80", "sm_90a", "sm_100", "compute_120"]
CUDA = torch.device("cuda")


def pretend(monkeypatch, cards, build=BUILD):
    devices._warn_once.cache_clear()
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    monkeypatch.setattr("torch.cuda.device_count", lambda: len(cards))
    monkeypatch.setattr("torch.cuda.get_arch_list", lambda: build)
    monkeypatch.setattr("torch.cuda.get_device_capability", cards.__getitem__)
    monkeypatch.setattr("torch.cuda.get_device_name", lambda index: f"Card {index}")


@pytest.mark.parametrize(
    ("cards", "chosen"),
    [
        *(([card], "cuda") for card in [(7, 5), (8, 9), (9, 0), (10, 3), (13, 0)]),
        *(([card], "cpu") for card in [(6, 1), (7, 0), (9, 1), (11, 0)]),
        ([(6, 1), (8, 6)], "cuda:1"),
    ],
)
def test_auto_takes_a_card_that_torch_has_kernels_for(cards, chosen, monkeypatch, caplog):
    pretend(monkeypatch, cards)
    assert [str(choose_device()) for _ in range(2)] == [chosen] * 2
    assert caplog.text.count("no kernels for the Card 0") == (chosen != "cuda")


def test_asking_for_such_a_card_is_refused_with_the_cause(monkeypatch):
    pretend(monkeypatch, [(7, 0)])
    with pytest.raises(FigclsError, match=r"no kernels for the Card 0 \(compute capability 7.0\)"):
        choose_device("cuda")


def test_a_build_for_other_makers_cards_is_trusted(monkeypatch):
    pretend(monkeypatch, [(9, 4)], ["gfx942"])
    assert choose_device() == CUDA


@pytest.mark.gpu
def test_the_real_card_is_chosen_and_computes():
    ones = torch.ones(2, 2, device=choose_device())
    assert ones.is_cuda and (ones @ ones).sum() == 8


def test_float32_stays_exact_until_its_last_user_is_done(monkeypatch):
    monkeypatch.setattr(torch.backends.cuda, "matmul", SimpleNamespace(fp32_precision="tf32"))
    first, second = exact_float32(CUDA), exact_float32(CUDA)
    first.__enter__(), second.__enter__()  # as two threads would, of which the first also ends first
    first.__exit__(None, None, None)
    between = torch.backends.cuda.matmul.fp32_precision
    second.__exit__(None, None, None)
    assert (between, torch.backends.cuda.matmul.fp32_precision) == ("ieee", "tf32")


def test_a_full_gpu_is_told_from_full_main_memory(capsys):
    print_error(torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2 GiB"))
    assert "--device cpu" in " ".join(capsys.readouterr().err.split())
