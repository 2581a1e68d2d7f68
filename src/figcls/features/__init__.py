"""Extractors: a batch of figures in, one block of features out."""

from typing import Any

from figcls import registry
from figcls.features.base import Extractor


def create(kind: str, **settings: Any) -> Extractor:
    """Make an extractor that is ready to call on a batch of images, uint8 (B, 3, H, W), or on a list of texts.

    Args:
        kind: its registered name. docs/features.md describes ours.
        settings: the arguments of its class.

    Example:
        >>> figcls.features.create("cedd")(figcls.read_image("ct.png")[None]).shape
        torch.Size([1, 144])
    """
    return registry.extractors.build({"kind": kind, **settings}).eval()
