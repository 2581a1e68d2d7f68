"""From a torch network to OpenVINO's graph of it."""

import warnings
from importlib import import_module
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

from figcls.data.demo import draw_figure
from figcls.engine.backends.quantisation import FLOAT32, quantise
from figcls.engine.backends.quiet import load_openvino
from figcls.features.networks.base import Network

DRAWINGS, TEXTURES = 24, 8
TOLERANCE = 0.01
"""Of a converted network's rows, as a share of their length."""


class _Rows(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, images: Tensor) -> Tensor:
        return torch.cat(self.network.activations((images - self.network.mean) / self.network.std), 1)


def convert(network: Network, core: Any, int8: bool) -> Any:
    """For one image at a time."""
    load_openvino()
    images = sample_images(network.view.size or 0, DRAWINGS if int8 else 1, TEXTURES if int8 else 0)
    rows, example = _Rows(network), torch.from_numpy(images[:1].copy())
    with torch.no_grad(), torch.autocast("cpu", enabled=False), warnings.catch_warnings(action="ignore"):
        program, expected = torch.export.export(rows, (example,)), rows(example).numpy()
    decoder = import_module("openvino.frontend.pytorch.fx_decoder").TorchFXPythonDecoder.from_exported_program(program)
    front_end = import_module("openvino.frontend").FrontEndManager().load_by_framework("pytorch")
    model = front_end.convert(front_end.load(decoder))
    model.reshape(list(example.shape))
    found = core.compile_model(model, "CPU", FLOAT32)([images[:1]])[0]
    if not np.linalg.norm(found - expected) <= TOLERANCE * np.linalg.norm(expected):
        raise ValueError("its results differ from torch's")
    return quantise(model, core, images) if int8 else model


def sample_images(side: int, drawings: int, textures: int) -> np.ndarray:
    """uint8 (N, 3, side, side), always the same, so that no figure's answer depends on other figures of the user's."""
    rng = np.random.default_rng(0)
    images = [np.asarray(draw_figure(rng, number).resize((side, side))) for number in range(drawings)]
    for _ in range(textures):  # they stand in for photographs
        grains = (Image.fromarray(rng.integers(256, size=(n, n, 3), dtype=np.uint8)) for n in (3, 8, 24, 64, side))
        mixed = np.sum([np.asarray(grain.resize((side, side))) * rng.random() ** 2 for grain in grains], 0)
        mixed = (mixed - mixed.mean()) / mixed.std() * rng.uniform(20, 90) + rng.uniform(0, 255) + rng.normal(0, 30, 3)
        images.append(mixed.clip(0, 255).astype(np.uint8))
    return np.ascontiguousarray(np.stack(images).transpose(0, 3, 1, 2))
