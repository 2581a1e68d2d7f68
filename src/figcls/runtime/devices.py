"""Which device and precision to use."""

import re
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from typing import Any

import torch

from figcls.errors import FigclsError
from figcls.runtime.console import log


def choose_device(name: str | torch.device = "auto") -> torch.device:
    """A GPU that torch can use, else the CPU. Apple's MPS is never chosen: it lacks the float64 that figcls needs."""
    if name == "auto":
        return _first_usable() if torch.cuda.is_available() else torch.device("cpu")
    if not re.fullmatch(r"cpu|cuda(:(0|[1-9][0-9]?))?", str(name)):
        raise FigclsError(f"Unknown device {name!r}. Use auto, cpu, cuda or cuda:N.")
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise FigclsError(f"There is no device {name!r} here. Use auto or cpu.")
    if device.type == "cuda" and (cause := _why_unusable(device.index or 0)):
        raise FigclsError(f"{cause} Until then, use the device cpu.")
    return device


def _first_usable() -> torch.device:
    for index in range(torch.cuda.device_count()):
        if not (cause := _why_unusable(index)):
            return torch.device(f"cuda:{index}" if index else "cuda")
        _warn_once(f"{cause} figcls goes on without this GPU.")
    return torch.device("cpu")


@cache
def _warn_once(message: str) -> None:
    log.warning(message)


def _why_unusable(index: int) -> str | None:
    """torch counts a GPU as available even if it was built without kernels for it, and fails at the first one."""
    builds = [found for name in torch.cuda.get_arch_list() if (found := re.match(r"(sm|compute)_(\d+)(\d)(a?)", name))]
    card = torch.cuda.get_device_capability(index)
    if not builds or any(_runs_on(card, *build.groups()) for build in builds):  # AMD's have other names
        return None
    return (
        f"torch {torch.__version__} has no kernels for the {torch.cuda.get_device_name(index)} (compute capability "
        f"{card[0]}.{card[1]}). To use it, install a build of torch that has: see https://pytorch.org/get-started/."
    )


def _runs_on(card: tuple[int, int], kind: str, major: str, minor: str, only_that_card: str) -> bool:
    """Machine code (`sm`) runs on later cards of its generation, and PTX (`compute`) on all later cards."""
    built_for = int(major), int(minor)
    if only_that_card:
        return card == built_for
    return card >= built_for and (kind == "compute" or card[0] == built_for[0])


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware computes in bfloat16. Where it is only emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    # torch has no public way to ask this of a CPU, so a version without the private one gets float32.
    is_wide = device.type == "cpu" and torch.backends.cpu.get_cpu_capability() == "AVX512"
    return is_wide and getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()


class _Float32Switch:
    """torch has one such switch for the whole process. The first thread to need it sets it, and the last resets it."""

    def __init__(self) -> None:
        self.lock, self.users = threading.Lock(), 0
        self.before: list[tuple[Any, str]] = []

    @contextmanager
    def held(self, mode: str) -> Iterator[None]:
        switches: list[Any] = [torch.backends.cuda.matmul, torch.backends.cudnn.conv]  # type: ignore[attr-defined]
        with self.lock:
            if not self.users:
                self.before = [(switch, switch.fp32_precision) for switch in switches]
                for switch in switches:
                    switch.fp32_precision = mode
            self.users += 1
        try:
            yield
        finally:
            with self.lock:
                self.users -= 1
                for switch, value in () if self.users else self.before:
                    switch.fp32_precision = value


_SWITCH = _Float32Switch()


def exact_float32(device: torch.device) -> AbstractContextManager[None]:
    """Compute a GPU's float32 products and convolutions exactly, even if the program has chosen TF32.

    Nothing in figcls may turn TF32 on, since that would change the results of other threads.
    """
    return _SWITCH.held("ieee") if device.type == "cuda" else nullcontext()
