"""Microscopes' TIFFs, from ImageJ or in OME's format, whose channels are separate pages of one picture."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from PIL import Image

from figcls.data.images.pixels import check_size, stretch

USUAL_COLOURS = [(1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 1), (0, 1, 1), (1, 0, 1), (1, 1, 0)]
"""ImageJ's, for a file that stores none."""
MOST_CHANNELS = 64


def has_channels(tiff: Any) -> bool:
    if not (tiff.is_imagej or tiff.is_ome):
        return False
    series = tiff.series[0]
    return "C" in series.axes and series.axes.endswith("YX") and len(series) == np.prod(series.shape[:-2])


def composites(tiff: Any) -> Iterator[Image.Image]:
    """Each slice in turn, with its channels added in their colours."""
    series = tiff.series[0]
    height, width = series.shape[-2:]
    check_size(width, height)
    pages = np.moveaxis(np.arange(len(series)).reshape(series.shape[:-2]), series.axes.index("C"), -1)
    pages = pages.reshape(-1, pages.shape[-1])[:, :MOST_CHANNELS]
    tables = _colour_tables(tiff, pages.shape[1])
    for numbers in pages.tolist():
        total = np.zeros((height, width, 3), np.uint16)
        for number, table in zip(numbers, tables, strict=True):
            if (page := series[number]) is not None:  # it may lie in another file
                samples = page.asarray(maxworkers=1)
                total += table[samples if samples.dtype == np.uint8 else stretch(samples)]
        yield Image.fromarray(total.clip(max=255).astype(np.uint8))


def _colour_tables(tiff: Any, count: int) -> list[np.ndarray]:
    """For each channel, the colour (256, 3) of each level."""
    tables = (tiff.imagej_metadata or {}).get("LUTs", [])
    if len(tables) >= count and all(np.shape(table) == (3, 256) for table in tables):
        return [table.T for table in tables[:count]]
    colours = _ome_colours(tiff.ome_metadata)[:count] if tiff.is_ome else []
    if len(colours) < count or len(set(colours)) == 1:
        colours = [USUAL_COLOURS[channel % len(USUAL_COLOURS)] for channel in range(count)]
    return [np.outer(np.arange(256), colour).round().astype(np.uint8) for colour in colours]


def _ome_colours(description: str) -> list[tuple[float, ...]]:
    """OME stores red, green, blue and alpha as the bytes of one signed number, which is white by default."""
    from xml.etree.ElementTree import fromstring

    channels = fromstring(description).iterfind("{*}Image/{*}Pixels/{*}Channel")
    packed = (int(channel.get("Color", -1)) % 2**32 for channel in channels)
    return [tuple(level / 255 for level in number.to_bytes(4)[:3]) for number in packed]
