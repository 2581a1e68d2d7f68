"""The endless stream of figures that the detector learns from: composed ones, and real ones that are varied."""

import random
from collections.abc import Iterator
from itertools import count

import numpy as np
import torch
from PIL import Image, ImageDraw, ImageOps

from figcls.curation.panels.boxes import moved
from figcls.curation.panels.detector import SIDE, pixels
from figcls.curation.panels.training.compose import Composer
from figcls.curation.panels.training.pen import SERIF, WORDS, Pen, font_file
from figcls.curation.panels.training.sources import Example, Sources
from figcls.runtime.boxes import area, shared_area, union

REAL_SHARE = 0.2
COMPOSED_SIDE = 640


def examples(sources: Sources) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
    """The network's input, and the panels' boxes as shares of its side."""
    figures = [_reduced(figure) for figure in sources.figures]
    for number in count():
        rng = random.Random(number)
        if rng.random() < REAL_SHARE:
            example = _varied(rng.choice(figures), sources, rng)
        else:
            example = Composer(sources, rng, COMPOSED_SIDE).compose()
        example = _on_page(example, rng)
        boxes = torch.tensor(example.boxes) / torch.tensor(example.image.size * 2)
        yield _recoloured(pixels(example.image), rng), boxes.clamp(0, 1)


def _reduced(figure: Example) -> Example:
    image = ImageOps.contain(figure.image, (2 * SIDE, 2 * SIDE))
    scale = image.width / figure.image.width
    return Example(
        image, [(int(a * scale), int(b * scale), int(c * scale), int(d * scale)) for a, b, c, d in figure.boxes]
    )


def _varied(figure: Example, sources: Sources, rng: random.Random) -> Example:
    """A real layout, perhaps only a part of it, with other pictures in some panels, or mirrored."""
    image, boxes = figure.image.copy(), figure.boxes
    if len(boxes) > 2 and rng.random() < 0.45:
        part = union(rng.sample(boxes, 2))
        for _ in boxes:
            part = union([part, *(box for box in boxes if shared_area(box, part) > 0.15 * area(box))])
        image = image.crop(part)
        boxes = [moved(box, -part[0], -part[1]) for box in boxes if shared_area(box, part) == area(box)]
    if len(boxes) > 1 and rng.random() < 0.35:
        for box in rng.sample(boxes, rng.randint(1, (len(boxes) + 1) // 2)):
            size, dark = (box[2] - box[0], box[3] - box[1]), np.median(np.asarray(image.crop(box))[..., 1]) < 200
            others = rng.choices(sources.pictures["photo" if dark else rng.choice(["chart", "chart", "diagram"])], k=10)
            other = min(others, key=lambda own: abs(np.log(own.image.width / own.image.height * size[1] / size[0])))
            image.paste(other.image.resize(size, Image.Resampling.BILINEAR), box)
    if rng.random() < 0.2:
        image, boxes = ImageOps.mirror(image), [(image.width - c, b, image.width - a, d) for a, b, c, d in boxes]
    if rng.random() < 0.1:
        image, boxes = image.transpose(Image.Transpose.TRANSPOSE), [(b, a, d, c) for a, b, c, d in boxes]
    return Example(image, boxes)


def _on_page(example: Example, rng: random.Random) -> Example:
    """With the margins, frame, rules or scraps of text that a figure brings from its page."""
    if rng.random() < 0.25:
        return example
    most = max(example.image.size) * rng.choice([0.01, 0.03, 0.06])
    left, top, right, bottom = (round(rng.uniform(0, most)) for _ in range(4))
    if rng.random() < 0.12:
        left, right = (round(example.image.width * rng.uniform(0, 0.3)) for _ in range(2))
    choice, scrap = rng.random(), 0
    if choice > 0.93:
        bottom += (scrap := rng.randint(10, 24))
    image = ImageOps.expand(example.image, (left, top, right, bottom), "white")
    draw, grey = ImageDraw.Draw(image), (rng.randint(0, 200),) * 3
    if choice < 0.15:
        draw.rounded_rectangle(
            (0, 0, image.width - 1, image.height - 1), rng.choice([0, 0, 8]), None, grey, rng.randint(1, 2)
        )
    elif choice < 0.22:
        draw.line((0, y := rng.choice([0, image.height - 2]), image.width, y), grey, 2)
    elif scrap:
        Pen(font_file(SERIF, False), 13).write(
            image, " ".join(rng.sample(WORDS, 14)), 2, image.height - scrap + 3, "lt"
        )
    return Example(image, [moved(box, left, top) for box in example.boxes])


def _recoloured(image: torch.Tensor, rng: random.Random) -> torch.Tensor:
    """With its colours exchanged or gone, and its ink fainter or its paper tinted."""
    image = image[[1, 1, 1] if rng.random() < 0.1 else rng.sample(range(3), 3)]
    if rng.random() < 0.4:
        paper = torch.tensor([255 - rng.uniform(0, 25) * tinted for tinted in [rng.random() < 0.2] * 3])[:, None, None]
        image = ((image / 255) ** rng.uniform(0.6, 1.6) * paper).byte()
    return image
