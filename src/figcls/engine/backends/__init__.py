"""What computes an extractor once its weights are final."""

import copy
from collections.abc import Callable
from typing import Any, Protocol

import torch
from torch import Tensor

from figcls.engine.backends.folding import folded
from figcls.features.base import Extractor
from figcls.features.networks.backbone import Backbone


class Backend(Protocol):
    def prepare(self, extractor: Extractor) -> Callable[[Any], Tensor]:
        """A function that gives what `extractor` does, perhaps sooner. The extractor itself is left as it is."""


class TorchBackend:
    """Runs the modules themselves, and a ResNet as a folded copy."""

    def prepare(self, extractor: Extractor) -> Callable[[Any], Tensor]:
        if isinstance(extractor, Backbone) and type(extractor.network).__module__ == "timm.models.resnet":
            return copy.deepcopy(extractor, {id(extractor.network): folded(extractor.network)})
        return extractor


def choose_backend(device: torch.device) -> Backend:
    return TorchBackend()
