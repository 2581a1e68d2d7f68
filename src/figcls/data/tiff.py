"""The TIFFs that Pillow cannot read, or reads with a loss or slowly: deep samples, unusual channels and Deflate."""

from typing import IO

import numpy as np
from PIL import ExifTags, Image

from figcls.data.formats import open_header
from figcls.data.pixels import check_size, from_samples, upright

CHANNELS = {"MINISWHITE": 1, "MINISBLACK": 1, "RGB": 3, "SEPARATED": 4}
"""The number of colour samples for each photometric interpretation. Any further ones are extra."""
DEFLATE = 8, 32946


def needs_tifffile(file: IO[bytes]) -> bool:
    try:
        tags = open_header(file, "TIFF").tag_v2  # type: ignore[attr-defined]
    except (SyntaxError, ValueError, OSError):
        return True
    bits, photometric = tags.get(ExifTags.Base.BitsPerSample, (1,)), tags.get(ExifTags.Base.PhotometricInterpretation)
    plain = (bits, photometric) in (((8,), 1), ((8, 8, 8), 2))
    if plain and tags.get(ExifTags.Base.Compression) in DEFLATE:  # libdeflate takes under half of zlib's time
        return True
    return max(bits) > 8 or max(tags.get(ExifTags.Base.SampleFormat, [1])) > 1


def decode_tiff(file: IO[bytes]) -> Image.Image:
    """The first page as a grey or RGB image."""
    import tifffile

    file.seek(0)
    with tifffile.TiffFile(file, name="image") as tiff:
        page = tiff.pages.first
        check_size(page.imagewidth, page.imagelength * page.imagedepth)
        photometric = tifffile.PHOTOMETRIC(page.photometric).name
        if photometric not in CHANNELS or page.samplesperpixel > 16:
            raise ValueError(f"a {photometric} TIFF with {page.samplesperpixel} samples of this depth is not read")
        planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]  # (separate samples, H, W, contiguous samples)
        samples = planes[0] if len(planes) == 1 else np.concatenate(list(planes), axis=2)
        orientation, profile = page.tags.valueof("Orientation"), page.tags.valueof("InterColorProfile")

    channels = CHANNELS[photometric]
    colour, alpha = samples[..., :channels], None
    for index, extra in enumerate(page.extrasamples, start=channels):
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
