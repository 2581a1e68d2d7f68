"""From a figure to its panels with their letters."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from string import ascii_lowercase

import numpy as np
import torch
from PIL import Image, ImageOps
from safetensors.torch import load_file
from torch import Tensor, nn

from figcls.curation.panels import glyphs
from figcls.curation.panels.boxes import Box, in_reading_order, moved, scaled, shorter_side
from figcls.curation.panels.detector import Detector, pixels
from figcls.curation.panels.edges import are_blank, are_parted, fit_boxes
from figcls.curation.panels.hints import Hints
from figcls.curation.panels.letters import assign_letters
from figcls.curation.panels.votes import count_votes
from figcls.runtime.boxes import area, share_inside, union
from figcls.runtime.devices import choose_device, exact_float32
from figcls.runtime.runs import SHIPPED
from figcls.runtime.state import Uninitialised

WEIGHTS = SHIPPED.with_name("splitter")
SMALLEST = 16
"""The shorter side of a panel, in pixels of the figure or of its working copy."""
LEAST_SCORE, SURE = 0.87, 0.97
"""Without letters, a figure is cut only if its panels' mean score is above the first, and at once above the second."""
MANY, LEAST_SCORE_OF_MANY = 6, 0.83
"""So many panels are seldom imagined, and small ones score less."""
LEAST_SCORE_OF_HALF, TALLEST = 0.75, 2.6
"""A figure that is higher, in widths, than any that the detector has learned from is tried in halves."""

Scores = dict[Box, float]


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
        every = zip(images, copies, self._detect(copies), hints or [Hints()] * len(images), strict=True)
        return [self._panels(*figure) for figure in every]

    def _panels(self, image: Image.Image, copy: Image.Image, found: Scores, hints: Hints) -> list[Panel]:
        grey, least = copy.convert("L"), SMALLEST * max(1, copy.width / image.width)
        found = self._in_halves(copy, (0, 0, *copy.size)) or found
        if len(found) < len(placed := hints.placed_panels()):
            found = {scaled(box, *copy.size): 1 for box in placed}
        panels = self._lettered(grey, found, hints, least)
        for panel in _suspects(panels, hints.named):
            rest = {box: score for box, score in found.items() if share_inside(box, panel.box) < 0.5}
            if len(parts := self._detect_within(copy, panel.box)) > 1:
                other = self._lettered(grey, rest | parts, hints, least)
                if len(_letters(other)) > len(_letters(panels)):
                    panels, found = other, rest | parts
        letters = _letters(panels)
        is_lettered = hints.named or (len(letters) > 1 and panels[0].letter.lower() == min(letters))
        if len(panels) < 2 or not (is_lettered or self._is_clear(copy, panels)):
            return [Panel((0, 0, *image.size))]
        scales = image.width / copy.width, image.height / copy.height
        return [replace(panel, box=scaled(panel.box, *scales)) for panel in panels]

    def _is_clear(self, image: Image.Image, panels: list[Panel]) -> bool:
        """Whether to cut a figure that has no letters. In doubt, a second view must show several panels too."""
        score, boxes = np.mean([panel.score for panel in panels]), [panel.box for panel in panels]
        if score < LEAST_SCORE_OF_MANY or not are_parted(np.asarray(image.convert("L")), boxes):
            return False
        if len(panels) >= MANY or score > SURE:
            return True
        other = ImageOps.expand(ImageOps.mirror(image), (image.width // 6, 0, 0, image.height // 6), "white")
        return bool(score > LEAST_SCORE) and len(self._detect_within(other, (0, 0, *other.size))) > 1

    def _detect(self, images: Sequence[Image.Image]) -> list[Scores]:
        outputs = self._run(self.detector, torch.stack([pixels(image) for image in images]))
        return [
            {scaled(box, *image.size): score for box, score in count_votes(output)}
            for image, output in zip(images, outputs, strict=True)
        ]

    def _detect_within(self, image: Image.Image, part: Box) -> Scores:
        found = self._in_halves(image, part) or self._detect([image.crop(part)])[0]
        return {moved(box, *part[:2]): score for box, score in found.items()}

    def _in_halves(self, image: Image.Image, part: Box) -> Scores:
        """For a figure that runs over pages, which would be squeezed too much. Both halves must have panels."""
        width, height = part[2] - part[0], part[3] - part[1]
        if height < max(TALLEST * width, glyphs.SIDE / 4):
            return {}
        image = image.crop(part)
        blank = are_blank(np.asarray(image.convert("L")))
        rows = np.flatnonzero(blank & (abs(np.arange(height) - height / 2) < height / 6))
        if not len(rows):
            return {}
        middle = int(max(np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1), key=len).mean())
        halves = [self._detect_within(image, half) for half in ((0, 0, width, middle), (0, middle, width, height))]
        is_clear = all(len(half) > 1 and np.mean(list(half.values())) > LEAST_SCORE_OF_HALF for half in halves)
        return halves[0] | halves[1] if is_clear else {}

    def _lettered(self, grey: Image.Image, found: Scores, hints: Hints, least: float) -> list[Panel]:
        """The boxes fitted to the picture and in reading order, each with its letter."""
        found = {box: score for box, score in found.items() if shorter_side(box) >= least}
        if len(found) > 1:
            fitted = zip(fit_boxes(np.asarray(grey), list(found)), found.values(), strict=True)
            found = {box: score for box, score in fitted if shorter_side(box) >= least / 2}
        if len(boxes := in_reading_order(found)) < 2:
            return []
        shapes, crops = glyphs.find_glyphs(grey, np.array(boxes, float))
        probabilities = self._run(self.reader, crops).softmax(1).numpy()
        shapes, probabilities = hints.with_printed(shapes, probabilities, grey.size)
        letters, panels = assign_letters(np.array(boxes, float), shapes, probabilities, hints.named), []
        for box, (letter, glyph) in zip(boxes, letters, strict=True):
            whole = box if glyph is None else union([box, scaled(shapes[glyph].clip(0, grey.size * 2), 1, 1)])
            panels.append(Panel(whole if area(whole) < 1.4 * area(box) else box, letter, found[box]))
        return panels

    def _run(self, network: nn.Module, inputs: Tensor) -> Tensor:
        device = next(self.parameters()).device
        with exact_float32(device):
            return network(inputs.to(device)).cpu()


@cache
def load_splitter(device: str = "auto", folder: Path = WEIGHTS) -> Splitter:
    with Uninitialised():  # so that it draws none of the caller's random numbers
        splitter = Splitter()
    splitter.load_state_dict(load_file(folder / "weights.safetensors"))
    return splitter.eval().to(choose_device(device))


def _letters(panels: list[Panel]) -> set[str]:
    return {panel.letter.lower() for panel in panels} - {""}


def _suspects(panels: list[Panel], named: Sequence[str]) -> list[Panel]:
    """Where a letter is missing from the caption's or from the alphabet, the panels that may have swallowed it."""
    letters = _letters(panels)
    expected = {letter.lower() for letter in named} or set(ascii_lowercase.partition(max(letters, default="a"))[0])
    neighbours = {chr(ord(letter) + step) for letter in expected - letters for step in (-1, 1)}
    near = [panel for panel in panels if neighbours and panel.letter.lower() in {*neighbours, ""}]
    return sorted(near, key=lambda panel: -area(panel.box))[:3]


def _working_copy(image: Image.Image) -> Image.Image:
    scale = glyphs.SIDE / max(image.size)
    size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
    return image.convert("RGB").resize(size, Image.Resampling.BILINEAR, reducing_gap=1.5)
