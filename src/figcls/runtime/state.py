"""Loading fitted state into a freshly built module."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode


def load_fitted(module: nn.Module, state: Mapping[str, Tensor]) -> None:
    """Like `load_state_dict`, but buffers take the shape of what was saved, since only fitting decides it."""
    for key, buffer in list(module.named_buffers(remove_duplicate=False)):
        if key in state:
            owner, _, name = key.rpartition(".")
            setattr(module.get_submodule(owner), name, torch.empty_like(state[key], device=buffer.device))
    module.load_state_dict(state)


class Uninitialised(TorchFunctionMode):
    """While modules are built only to be loaded, skip drawing their random weights, which takes longer than loading."""

    DRAWS = frozenset({"kaiming_normal_", "kaiming_uniform_", "normal_", "uniform_", "erfinv_"})

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        target = args[0] if args else kwargs.get("tensor")
        if getattr(function, "__name__", "") in self.DRAWS and isinstance(target, nn.Parameter):
            return target
        return function(*args, **kwargs)
