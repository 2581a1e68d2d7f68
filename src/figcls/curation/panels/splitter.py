"""From a figure to its panels with their letters."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from safetensors.torch import load_file
from torch import Tensor, nn

from figcls.curation.panels import glyphs
from figcls.curation.panels.boxes import Box, in_reading_order, scaled
from figcls.curation.panels.detector import Detector, pixels
from figcls.curation.panels.edges import fit_boxes
from figcls.curation.panels.hints import Hints
from figcls.curation.panels.letters import assign_letters
from figcls.curation.panels.votes import count_votes
from figcls.runtime.boxes import area, union
from figcls.runtime.devices import choose_device, float32_mode
from figcls.runtime.runs import SHIPPED

WEIGHTS = SHIPPED.with_name("splitter")
SMALLEST = 16
"""The shorter side of a panel, in pixels of the figure or of its working copy."""


@dataclass(frozen=True)
class Panel:
    box: Box
    letter: str = ""
    """As it is printed, without brackets. Several panels may share one."""
    score: float = 1
    """From 0 to 1: how well the detector's votes agree on the box."""


class Splitter(nn.Module):
    """Threads may share one. It computes in float32, so that a figure is cut alike on every machine."""

    def __init__(self) -> None:
        super().__init__()
        self.detector, self.reader = Detector(), glyphs.LetterReader()

    @torch.no_grad()
    def split(self, images: Sequence[Image.Image], hints: Sequence[Hints] = ()) -> list[list[Panel]]:
        """Each figure's panels in reading order. A single figure has one, which is the whole image."""
        if not (copies := [_working_copy(image) for image in images]):
            return []
        outputs = self._run(self.detector, torch.stack([pixels(copy) for copy in copies]))
        return [
            self._panels(image.size, copy.convert("L"), output, own)
            for image, copy, output, own in zip(images, copies, outputs, hints or [Hints()] * len(images), strict=True)
        ]

    def _panels(self, size: tuple[int, int], grey: Image.Image, output: Tensor, hints: Hints) -> list[Panel]:
        found = {scaled(box, *grey.size): score for box, score in count_votes(output)}
        least = SMALLEST * max(1, grey.width / size[0])
        found = {box: score for box, score in found.items() if min(box[2] - box[0], box[3] - box[1]) >= least}
        whole = [Panel((0, 0, *size))]
        if len(found) < 2:
            return whole
        scores = dict(zip(fit_boxes(np.asarray(grey), list(found)), found.values(), strict=True))
        boxes = in_reading_order(scores)
        shapes, crops = glyphs.find_glyphs(grey, np.array(boxes, float))
        probabilities = self._run(self.reader, crops).softmax(1).numpy()
        shapes, probabilities = hints.with_printed(shapes, probabilities, grey.size)
        letters = assign_letters(np.array(boxes, float), shapes, probabilities, hints.named)
        panels = []
        for box, (letter, glyph) in zip(boxes, letters, strict=True):
            lettered = box if glyph is None else union([box, scaled(shapes[glyph], 1, 1)])
            lettered = lettered if area(lettered) < 1.4 * area(box) else box
            panels.append(Panel(scaled(lettered, size[0] / grey.width, size[1] / grey.height), letter, scores[box]))
        return panels

    def _run(self, network: nn.Module, inputs: Tensor) -> Tensor:
        device = next(self.parameters()).device
        with float32_mode("ieee", device):
            return network(inputs.to(device)).cpu()


@cache
def load_splitter(device: str = "auto", folder: Path = WEIGHTS) -> Splitter:
    with torch.device("meta"):  # so that it draws none of the caller's random numbers
        splitter = Splitter()
    splitter.load_state_dict(load_file(folder / "weights.safetensors"), assign=True)
    return splitter.eval().to(choose_device(device), torch.float32)


def _working_copy(image: Image.Image) -> Image.Image:
    scale = glyphs.SIDE / max(image.size)
    size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
    return image.convert("RGB").resize(size, Image.Resampling.BILINEAR, reducing_gap=1.5)
