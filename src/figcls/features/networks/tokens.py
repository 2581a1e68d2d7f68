"""What `auto` reads from a pretrained network: several layers of one pass, pooled in several ways."""

import re
from typing import Any, Literal

import torch.nn.functional as F
from pydantic import PositiveInt
from torch import Tensor, nn

from figcls.errors import FigclsError
from figcls.features.networks.backbone import Backbone, architecture
from figcls.features.networks.base import Precision

PATCHES = 12
"""A vision transformer sees this many patches a side. It was nearly as accurate as 16, at half the cost."""
ROWS, COLUMNS = 4, 4


class Tokens(Backbone):
    """uint8 (B, 3, H, W) -> three parts, from the last five blocks of a transformer or two stages of any other network:

    - `tokens`: the class tokens of the last four layers or, in a network without any, their means over positions;
    - `summary`: the last of those;
    - `layout`: the first of those layers' means over a 4×4 grid, with each cell added to its mirror image.
    """

    def __init__(
        self,
        name: str,
        size: PositiveInt | None = None,
        fit: Literal["stretch", "pad"] = "stretch",
        trim: bool = False,
        pretrained: bool = True,
        precision: Precision = "auto",
        mean: list[float] | None = None,
        std: list[float] | None = None,
    ) -> None:
        patch = re.match(r"(?:vit|deit3?)_\w*?patch(\d+)", architecture(name))
        size = size or (PATCHES * int(patch[1]) if patch else 224)
        super().__init__(name, size, fit, trim, 0, pretrained, precision, mean, std)
        if not hasattr(self.network, "forward_intermediates"):
            raise FigclsError(f"timm gives no inner layers of {name}. Choose another backbone, or experiment=finetune.")
        layers = list(self.network.feature_info)
        widths = [layer["num_chs"] for layer in layers[-5 if len(layers) > 6 else -2 :]]
        self.depth, self.has_class_token = len(widths), getattr(self.network, "cls_token", None) is not None
        end = sum(widths[-4:])
        self._parts = {
            "tokens": slice(0, end),
            "summary": slice(end - widths[-1], end),
            "layout": slice(end, end + widths[0] * ROWS * COLUMNS // 2),
        }
        if self.has_class_token and self.depth > 1:
            _class_token_alone(self.network)
        self.resolved = {key: value for key, value in self.resolved.items() if key != "outputs"} | {"size": size}

    def parts(self) -> dict[str, slice]:
        return self._parts

    def activations(self, inputs: Tensor) -> tuple[Tensor, ...]:
        options: dict[str, Any] = {"return_prefix_tokens": True} if self.has_class_token else {}
        layers = self.network.forward_intermediates(inputs, self.depth, norm=True, intermediates_only=True, **options)
        first = layers[0][0] if self.has_class_token else layers[0]  # (B, channels, h, w)
        tokens = [layer[1][:, 0] if self.has_class_token else layer.mean((2, 3)) for layer in layers[-4:]]
        grid = F.adaptive_avg_pool2d(first.float(), (ROWS, COLUMNS))
        layout = (grid + grid.flip(3))[..., : COLUMNS // 2].flatten(1)
        return *tokens, layout


class Embedding(Backbone):
    """uint8 (B, 3, H, W) -> (B, 3 × width), from a vision transformer that was trained to match pictures with phrases.

    First comes the part `embedding`: its output, which lies in one space with its text encoder's. Then follow the means
    over the patches of the fifth and third block from the end, which keep more detail.
    """

    def __init__(
        self,
        name: str,
        size: PositiveInt = 224,
        pretrained: bool = True,
        precision: Precision = "auto",
        mean: list[float] | None = None,
        std: list[float] | None = None,
    ) -> None:
        super().__init__(name, size, "stretch", False, 0, pretrained, precision, mean, std)
        if type(self.network).__name__ != "VisionTransformer" or len(self.network.blocks) < 5:
            raise FigclsError(f"{name} is not a plain vision transformer. Choose another, or second_backbone=null.")
        del self.resolved["outputs"]

    def parts(self) -> dict[str, slice]:
        return {"embedding": slice(0, self.widths[0])}

    def activations(self, inputs: Tensor) -> tuple[Tensor, ...]:
        last, layers = self.network.forward_intermediates(inputs, [-5, -3], norm=True, output_fmt="NLC")
        return self.network.forward_head(last, pre_logits=True), *(layer.float().mean(1) for layer in layers)


def _class_token_alone(network: Any) -> None:
    """Nothing reads the patches that leave a plain transformer's last block, so its MLP need not work on them."""
    if type(network).__name__ == "VisionTransformer" and type(network.blocks[-1]).__name__ == "Block":
        network.blocks[-1].mlp.register_forward_pre_hook(_first_token)


def _first_token(_: nn.Module, inputs: tuple[Tensor]) -> Tensor:
    return inputs[0][:, :1]
