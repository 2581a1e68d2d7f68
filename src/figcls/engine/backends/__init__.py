"""What computes an extractor once its weights are final: OpenVINO for a network on a CPU, and otherwise torch."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor

from figcls.engine.backends.compiled import Compiled, is_worth_compiling
from figcls.features.base import Extractor
from figcls.features.networks.base import STEADY_IN_INT8, cpu_precision

CLOSE, VERY_CLOSE = 0.5, 0.8
"""Rounding seldom changes an answer unless the runner-up has this share of the winner's probability."""


class Backend(NamedTuple):
    call: Callable[[Any], Tensor]
    """It gives what the extractor does, perhaps sooner. The extractor itself is left as it is."""
    arithmetic: str
    """Rows that were computed in another are not taken from the cache."""


def choose_backend(extractor: Extractor, device: torch.device, identity: str | None) -> Backend:
    """`identity` is the extractor's, under which a converted network is kept."""
    if device.type == "cpu" and is_worth_compiling(extractor):
        compiled = Compiled(extractor, identity)
        return Backend(compiled, f"{compiled.version} {compiled.precision}")
    return Backend(extractor, f"{device.type} {extractor.arithmetic(device)}")


def close_call(extractor: Any, device: torch.device) -> float | None:
    """From which share an answer is worth checking with this extractor in float32. None if it never is."""
    if device.type != "cpu" or not is_worth_compiling(extractor):
        return None
    name = extractor.saved_spec().get("name", "").partition(".")[0]
    precision = cpu_precision(extractor.precision, name)
    return {"float32": None, "bfloat16": VERY_CLOSE}.get(precision, VERY_CLOSE if name in STEADY_IN_INT8 else CLOSE)
