"""Any timm network as an extractor."""

import json
from pathlib import Path
from typing import Any, Literal

import torch
from torch import Tensor

from figcls.data.views import View
from figcls.errors import FigclsError
from figcls.features.network import Network
from figcls.registry import register


@register("backbone")
class Backbone(Network):
    """A pretrained timm network: uint8 (B, 3, H, W) -> its pooled activations and its logits.

    `name` is a timm name, or a folder with the `config.json` and weights of one. `outputs` replaces the last layer
    with a fresh one of that width, for fine-tuning. `mean` and `std` default to those of the weights.
    """

    network: Any

    def __init__(
        self,
        name: str,
        size: int = 224,
        fit: Literal["stretch", "pad"] = "stretch",
        trim: bool = False,
        outputs: int | None = None,
        pretrained: bool = True,
        precision: str = "auto",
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

    def activations(self, inputs: Tensor) -> tuple[Tensor, ...]:
        features = self.network.forward_features(inputs)
        pooled = self.network.forward_head(features, pre_logits=True)
        return (pooled, self.network.forward_head(features)) if self.network.num_classes else (pooled,)


def _create(name: str, size: int, outputs: int | None, pretrained: bool) -> Any:
    import timm

    source = architecture = name
    folder = Path(name).expanduser()
    if pretrained and (folder / "config.json").is_file():
        source, architecture = f"local-dir:{folder}", json.loads((folder / "config.json").read_bytes())["architecture"]
    if ":" in architecture or not timm.is_model(architecture):
        raise FigclsError(
            f"{name!r} is neither a timm network nor a folder with the config.json and weights of one. "
            "Give a name such as backbone=resnet50.a1_in1k."
        )
    config = timm.models.get_pretrained_cfg(architecture.partition(".")[0])
    settings: dict[str, Any] = {"img_size": size} if config and config.fixed_input_size else {}
    try:
        return timm.create_model(source, pretrained=pretrained, num_classes=outputs, **settings).to(
            memory_format=torch.channels_last
        )
    except Exception as error:
        raise FigclsError(
            f"Could not load the weights of {name}: {str(error).splitlines()[0]}\n"
            "Choose another network, such as backbone=resnet50.a1_in1k, or a folder of weights: backbone=path/to/folder."
        ) from error
