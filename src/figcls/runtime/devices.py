"""Which device and precision to use."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

import torch

from figcls.errors import FigclsError

_SWITCHING = threading.RLock()


def choose_device(name: str | torch.device = "auto") -> torch.device:
    """CUDA where there is one, else the CPU. Apple's MPS is never chosen: it lacks the float64 that figcls needs."""
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    if not re.fullmatch(r"cpu|cuda(:(0|[1-9][0-9]?))?", str(name)):
        raise FigclsError(f"Unknown device {name!r}. Use auto, cpu, cuda or cuda:N.")
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise FigclsError(f"There is no device {name!r} here. Use auto or cpu.")
    return device


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware computes in bfloat16. Where it is only emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    # torch has no public way to ask this of a CPU, so a version without the private one gets float32.
    return device.type == "cpu" and getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()


@contextmanager
def float32_mode(mode: Literal["ieee", "tf32"], device: torch.device) -> Iterator[None]:
    """Compute a GPU's float32 products and convolutions exactly, or in TF32, whatever the program has chosen.

    torch has one switch for the whole process, so threads take turns.
    """
    if device.type != "cuda":
        yield
        return
    switches: list[Any] = [torch.backends.cuda.matmul, torch.backends.cudnn.conv]  # type: ignore[attr-defined]
    with _SWITCHING:
        before = [switch.fp32_precision for switch in switches]
        try:
            for switch in switches:
                switch.fp32_precision = mode
            yield
        finally:
            for switch, value in zip(switches, before, strict=True):
                switch.fp32_precision = value
