"""The extractors of one model, and the named blocks that are cut from their outputs."""

import json
from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import Any

import torch
from torch import Tensor, nn

from figcls.data.images.views import View
from figcls.errors import FigclsError
from figcls.features.base import Extractor
from figcls.registry import Spec, extractors
from figcls.runtime.sparse import take_rows

Blocks = dict[str, Tensor]
"""Matrices with one row a figure, by name. Those of words are sparse."""


def take(blocks: Blocks, rows: Tensor) -> Blocks:
    """Some rows of every block, by index."""
    return {name: take_rows(block, rows.to(block.device)) for name, block in blocks.items()}


class FeatureSet(nn.Module):
    """`blocks` gives each block its `extractor` spec and, optionally, the `part` of that extractor's output that it is.

    Blocks with equal specs share one extractor, named after the first of them. `view` is the `View` of the
    extractors that have none of their own.
    """

    def __init__(
        self,
        blocks: Mapping[str, Spec],
        view: Mapping[str, Any] | None = None,
        build: Callable[[Spec], Extractor] = extractors.build,
    ) -> None:
        super().__init__()
        self.working_view = View(**view) if view else View(None)
        self.extractors: dict[str, Extractor] = {}
        self.sources: dict[str, tuple[str, str | None]] = {}
        self.register_buffer("anchor", torch.empty(0), persistent=False)
        owners: dict[str, str] = {}
        for name, block in blocks.items():
            owner = owners.setdefault(json.dumps(block["extractor"], sort_keys=True), name)
            if owner == name:
                self.extractors[name] = build(block["extractor"])
                self.add_module(f"{name}_extractor", self.extractors[name])
            self.sources[name] = owner, (part := block.get("part"))
            if part not in (None, *(parts := self.extractors[owner].parts())):
                raise FigclsError(f"The block {name} has no part {part!r}. It has: {', '.join(parts) or 'none'}.")
        self.eval()

    @property
    def device(self) -> torch.device:
        return self.get_buffer("anchor").device

    @property
    def reads_images(self) -> bool:
        return any(extractor.reads == "image" for extractor in self.extractors.values())

    def blocks(self, outputs: Mapping[str, Tensor]) -> Blocks:
        """The blocks that can be cut from these extractors' outputs."""
        return {
            name: outputs[owner][:, self.extractors[owner].parts()[part]] if part else outputs[owner]
            for name, (owner, part) in self.sources.items()
            if owner in outputs
        }

    def saved_spec(self) -> dict[str, Any]:
        blocks = {
            name: {"extractor": self.extractors[owner].saved_spec(), "part": part}
            for name, (owner, part) in self.sources.items()
        }
        return {"blocks": blocks, "view": asdict(self.working_view)}
