"""Loading fitted state into a freshly built module."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn


def load_fitted(module: nn.Module, state: Mapping[str, Tensor]) -> None:
    """Like `load_state_dict`, but buffers take the shape of what was saved, since only fitting decides it."""
    for key, buffer in list(module.named_buffers(remove_duplicate=False)):
        if key in state:
            owner, _, name = key.rpartition(".")
            setattr(module.get_submodule(owner), name, torch.empty_like(state[key], device=buffer.device))
    module.load_state_dict(state)
