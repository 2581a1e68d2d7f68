"""TIFF: which of a file's pages is the picture, and the kinds that Pillow reads with a loss, slowly or not at all."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import IO, Any

import numpy as np
import tifffile
from PIL import Image, ImageFile

from figcls.data.images.channels import composites, has_channels
from figcls.data.images.formats import open_header
from figcls.data.images.pixels import check_size, first_with_content, from_palette, from_samples, upright

CHANNELS = {"MINISWHITE": 1, "MINISBLACK": 1, "PALETTE": 1, "RGB": 3, "SEPARATED": 4}
"""The number of colour samples for each photometric interpretation. Any further ones are extra."""
DEFLATE = 8, 32946
PILLOW_COMPRESSIONS = 1, 2, 3, 4, 5, 6, 7, *DEFLATE, 32773
THUMBNAIL = 4
"""A first page is a thumbnail if it is marked so, or if the second has this many times its pixels."""


def decode_tiff(file: IO[bytes], finish: Callable[[Image.Image], Image.Image]) -> Image.Image:
    """The picture of a TIFF file, grey or RGB. `finish` makes that of a page which Pillow has opened."""
    with tifffile.TiffFile(file, name="image", _multifile=False) as tiff:
        if has_channels(tiff):
            return first_with_content(composites(tiff))
        return first_with_content(
            finish(image) if (image := _with_pillow(file, page)) else _with_tifffile(page) for page in _pages(tiff)
        )


def _pages(tiff: tifffile.TiffFile) -> Iterator[Any]:
    """The first page that is no thumbnail, then the rest of its stack."""
    page: Any = tiff.pages.first
    other: Any
    for other in (*(page.pages or [])[:1], *islice(tiff.pages, 1, 2)):  # the full picture may hang below the first page
        if other.size >= page.size * (1 if page.is_reduced and not other.is_reduced else THUMBNAIL):
            page = other
    check_size(page.imagewidth, page.imagelength * page.imagedepth)
    yield page
    yield from (other for other in tiff.pages if other.shape == page.shape and other.offset != page.offset)


def _with_pillow(file: IO[bytes], page: Any) -> ImageFile.ImageFile | None:
    """The page, opened, if Pillow is the better reader for it."""
    plain = page.bitspersample == 8 and (page.samplesperpixel, page.photometric) in ((1, 1), (3, 2))
    if (
        page.dtype not in (np.uint8, bool)
        or page.photometric == tifffile.PHOTOMETRIC.PALETTE
        or page.compression not in PILLOW_COMPRESSIONS
        or (plain and page.compression in DEFLATE)  # libdeflate takes under half of zlib's time
        or page.is_subifd
    ):
        return None
    try:
        image = open_header(file, "TIFF")
        image.seek(page.index)
    except (SyntaxError, ValueError, OSError):
        return None
    return image


def _with_tifffile(page: Any) -> Image.Image:
    photometric = tifffile.PHOTOMETRIC(page.photometric).name
    if photometric not in CHANNELS or page.samplesperpixel > 16:
        raise ValueError(f"a {photometric} TIFF with {page.samplesperpixel} samples of this depth is not read")
    if max(np.add(page.dataoffsets, page.databytecounts)) > page.parent.filehandle.size:
        raise OSError("the file is truncated")  # some codecs would fill the rest with black
    planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]  # (separate samples, H, W, contiguous samples)
    samples = planes[0] if len(planes) == 1 else np.concatenate(list(planes), axis=2)
    orientation, profile = page.tags.valueof("Orientation"), page.tags.valueof("InterColorProfile")
    if photometric == "RGB" and samples.shape[2] == 2:  # confocal microscopes mark two channels so
        samples = np.dstack([samples, np.full_like(samples[..., 0], samples.min())])

    channels = CHANNELS[photometric]
    colour, alpha = samples[..., :channels], None
    if photometric == "PALETTE":
        colour = from_palette(page.colormap).T.take(colour[..., 0], axis=0, mode="clip")
    for index, extra in zip(range(channels, samples.shape[2]), page.extrasamples, strict=False):
        if extra != tifffile.EXTRASAMPLE.UNSPECIFIED:
            alpha = samples[..., index]
            if extra == tifffile.EXTRASAMPLE.ASSOCALPHA:
                colour = _unmultiply(colour, alpha)
            break
    return upright(from_samples(colour, alpha, photometric == "MINISWHITE", profile), orientation)


def _unmultiply(colour: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """Colour (H, W, C) that was stored multiplied by its alpha (H, W), as it was before."""
    whole = colour.dtype.kind in "iu"
    top = np.iinfo(colour.dtype).max if whole else 1
    straight = colour * (top / np.where(alpha > 0, alpha, top).astype(np.float32))[..., None]
    return np.minimum(straight.round(), top).astype(colour.dtype) if whole else straight
