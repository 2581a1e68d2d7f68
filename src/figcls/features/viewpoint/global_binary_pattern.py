"""Group 6: the global binary pattern, a coarse map of the brightest structures, such as ribs and vertebrae.

US patent 9,652,846 describes this method. Only the viewpoint experiment uses it.
"""

from itertools import accumulate
from typing import Annotated

import torch
import torch.nn.functional as F
from pydantic import Field
from torch import Tensor

from figcls.features.descriptors.base import Descriptor
from figcls.features.descriptors.colour import grey
from figcls.features.descriptors.ops import histogram, look_up

CLASSES = 4
SMALLEST_COMPONENT = 30 / 512**2
"""As a share of the image's area."""
LARGEST_SIZE = 512

Size = Annotated[int, Field(ge=1, le=LARGEST_SIZE)]


class GlobalBinaryPattern(Descriptor):
    """For each m of `sizes`, the share of bright structure in each of m×m cells, by columns: (B, Σ m²).

    The pattern of one size is the part "m4", "m8" and so on, so m can be chosen without extracting again.
    """

    def __init__(self, sizes: Annotated[list[Size], Field(min_length=1)] | None = None) -> None:
        super().__init__()
        self.sizes = tuple(dict.fromkeys(sizes or (4, 8, 16, 32)))
        self.length = sum(m * m for m in self.sizes)

    def parts(self) -> dict[str, slice]:
        ends = accumulate(m * m for m in self.sizes)
        return {f"m{m}": slice(end - m * m, end) for m, end in zip(self.sizes, ends, strict=True)}

    def describe(self, images: Tensor) -> Tensor:
        bright = large_components(top_class(equalise(grey(images)))).float()
        return torch.cat([F.adaptive_avg_pool2d(bright, m).mT.flatten(1) for m in self.sizes], dim=1)


def equalise(values: Tensor) -> Tensor:
    """Each pixel becomes ⌊255 · the share of pixels that are no brighter⌋: uint8 (B, H, W)."""
    pixels = values.flatten(1).long()
    table = 255 * histogram(pixels, 256).cumsum(1) // pixels.shape[1]
    return table.byte().gather(1, pixels).view_as(values)


def top_class(values: Tensor) -> Tensor:
    """The brightest of four Otsu classes (Otsu, 1979): uint8 (B, H, W) -> bool. A flat image has none.

    The least variance within the classes is the greatest Σ mass · mean², which dynamic programming finds exactly.
    """
    counts = histogram(values, 256)
    mass = F.pad(counts.cumsum(1), (1, 0)).double()
    moment = F.pad((counts * torch.arange(256, device=values.device)).cumsum(1), (1, 0)).double()
    # score[b, end, start] is that of a class with the levels start..end-1, and 0 for an empty one.
    score = (moment[:, :, None] - moment[:, None]).square_().div_(mass[:, :, None] - mass[:, None]).nan_to_num_(0)

    # best[b, end] is the greatest total for the levels below `end`, with one more class each round.
    best = score[:, :, 0]
    for _ in range(CLASSES - 2):
        best = (score + best[:, None]).tril_().amax(2)
    start = (score[:, -1] + best).argmax(1)
    return (values >= start[:, None, None]) & (values > values.amin((1, 2), keepdim=True))


def large_components(mask: Tensor) -> Tensor:
    """Keep the 8-connected components that would cover at least 30 pixels at 512×512: bool (B, H, W)."""
    from kornia.contrib import connected_components_union_find

    labels = connected_components_union_find(mask[:, None])[:, 0]
    large = labels.flatten().bincount().double() >= SMALLEST_COMPONENT * mask[0].numel()
    return mask & look_up(large, labels)
