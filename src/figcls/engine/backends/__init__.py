"""What computes an extractor once its weights are final: OpenVINO for a network on a CPU, and otherwise torch."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor

from figcls.engine.backends.compiled import Compiled, is_worth_compiling
from figcls.features.base import Extractor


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
