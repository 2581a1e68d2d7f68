"""Any timm network as an extractor."""

import json
from pathlib import Path
from typing import Any, Literal

import torch
from pydantic import PositiveInt
from torch import Tensor

from figcls.data.images.views import View
from figcls.errors import FigclsError
from figcls.features.networks import pinned
from figcls.features.networks.base import Network, Precision


class Backbone(Network):
    """A pretrained timm network: uint8 (B, 3, H, W) -> its pooled activations and its logits.

    `name` is a timm name, or a folder with the `config.json` and weights of one. `outputs` replaces the last layer
    with a fresh one of that width, for fine-tuning. `mean` and `std` default to those of the weights.
    """

    network: Any

    def __init__(
        self,
        name: str,
        size: PositiveInt = 224,
        fit: Literal["stretch", "pad"] = "stretch",
        trim: bool = False,
        outputs: int | None = None,
        pretrained: bool = True,
        precision: Precision = "auto",
        mean: list[float] | None = None,
        std: list[float] | None = None,
    ) -> None:
        network = _create(name, size, outputs, pretrained)
        config = network.pretrained_cfg
        mean, std = mean or list(config["mean"]), std or list(config["std"])
        widths = network.head_hidden_size, network.num_classes
        super().__init__(network, View(size, fit, trim), mean, std, widths, precision)
        self.resolved = {"name": config["architecture"], "outputs": network.num_classes, "mean": mean, "std": std}

    def saved_spec(self) -> dict[str, Any]:
        return self.spec | self.resolved | {"pretrained": False}

    def parts(self) -> dict[str, slice]:
        """A network without a last layer, such as DINOv2, has its pooled activations for logits."""
        parts = super().parts()
        return parts if self.network.num_classes else dict.fromkeys(parts, parts["pooled"])

    def activations(self, inputs: Tensor) -> tuple[Tensor, ...]:
        network = self.network
        features = network.forward_features(inputs)
        pooled = network.forward_head(features, pre_logits=True)
        return (pooled, network.forward_head(features)) if network.num_classes else (pooled,)


def architecture(name: str) -> str:
    """The timm name of `name`, which may be a folder of weights."""
    config = Path(name).expanduser() / "config.json"
    return json.loads(config.read_bytes()).get("architecture", "") if config.is_file() else name


def _create(name: str, size: int, outputs: int | None, pretrained: bool) -> Any:
    import timm

    known = architecture(name) if pretrained else name  # a saved model names no folder and no hub
    if ":" in known or not timm.is_model(known):
        raise FigclsError(
            f"{name!r} is neither a timm network nor a folder with the config.json and weights of one. "
            "Give a name such as backbone=resnet50.a1_in1k."
        )
    source = name if known == name else f"local-dir:{Path(name).expanduser()}"
    config = timm.models.get_pretrained_cfg(known.partition(".")[0])
    settings: dict[str, Any] = {"img_size": size} if config and config.fixed_input_size else {}
    if pretrained and name in pinned.SOURCES:
        settings["pretrained_cfg_overlay"] = {"file": str(pinned.weights_file(name))}
    try:
        network = timm.create_model(source, pretrained=pretrained, num_classes=outputs, **settings)
    except Exception as error:
        raise FigclsError(
            f"Could not load the weights of {name}: {str(error).splitlines()[0]}\n"
            "Choose another network, as in backbone=resnet50.a1_in1k, or a folder of weights: backbone=path/to/folder."
        ) from error
    return network.to(memory_format=torch.channels_last)
