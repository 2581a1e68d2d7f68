"""The rules that bring decoded pixels of any depth and colour model to 8 bits of grey or RGB."""

import io
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice

import numpy as np
from PIL import Image, ImageCms

from figcls.data.images.memory import reserve

MAX_PIXELS = 170_000_000
"""More than a full page at 1,200 dpi, and less than the size at which Pillow itself refuses."""
BAND = 2**16
"""About how many samples are stretched at a time, so that they stay in the processor's cache."""
MOST_SLICES = 64
"""Of a stack, so many are searched for one that is not blank."""

TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
"""What each EXIF orientation asks for."""


def check_size(width: int, height: int) -> None:
    """Refuse an image from the size in its header, or else wait until there is memory for it."""
    if width * height > MAX_PIXELS:
        raise ValueError(f"too large: the header declares {width}x{height} pixels, and the limit is {MAX_PIXELS:,}")
    if width < 1 or height < 1:
        raise ValueError("the image has no pixels")
    reserve(width * height)


def first_with_content(slices: Iterable[Image.Image]) -> Image.Image:
    """The first slice of a stack that is not all one colour, or else the very first."""
    first = None
    for image in islice(slices, MOST_SLICES):
        if any(low < high for low, high in np.reshape(image.getextrema(), (-1, 2))):
            return image
        first = first or image
    assert first is not None
    return first


def from_palette(colours: np.ndarray) -> np.ndarray:
    """A palette's colours as uint8. They should fill 16 bits, but some programs write 0..255."""
    return colours.astype(np.uint8) if colours.max() < 256 else scale(colours)


def to_bytes(shares: np.ndarray) -> np.ndarray:
    """Floats in 0..1 as uint8. What lies outside is clipped, and NaN is 0."""
    levels = np.fmin(np.fmax(shares, 0), 1)
    levels *= 255
    return np.rint(levels, out=levels).astype(np.uint8)


def scale(samples: np.ndarray) -> np.ndarray:
    """The whole range of the samples' type (0..1 for floats) onto 0..255."""
    return to_bytes(samples / np.float32(np.iinfo(samples.dtype).max if samples.dtype.kind in "iu" else 1))


def stretch(samples: np.ndarray) -> np.ndarray:
    """The smallest to the largest finite sample onto 0..255, over all channels together. Hot pixels are clipped."""
    finite = samples[np.isfinite(samples)] if samples.dtype.kind == "f" else samples
    if not finite.size or (low := float(finite.min())) == (high := float(finite.max())):
        return scale(samples)
    high = _without_hot_pixels(samples, low, high)
    levels, rows = np.empty(samples.shape, np.uint8), 1 + BAND // samples[0].size
    for top in range(0, len(samples), rows):
        shares: np.ndarray = samples[top : top + rows].astype(np.float32 if samples.dtype.itemsize <= 2 else np.float64)
        shares -= low
        shares /= high - low
        levels[top : top + rows] = to_bytes(shares)
    return levels


def _without_hot_pixels(samples: np.ndarray, low: float, high: float) -> float:
    """The largest sample, less lone pixels that are over twice as bright as anything two pixels wide."""
    middle = (low + high) / 2
    bright = samples > middle
    if samples.size < 256 or np.count_nonzero(bright) > samples.size // 64:
        return high
    if (bright[1:] & bright[:-1]).any() or (bright[:, 1:] & bright[:, :-1]).any():
        return high
    pairs = np.fmin(samples[1:], samples[:-1]), np.fmin(samples[:, 1:], samples[:, :-1])
    wide = max(float(np.nanmax(pair, initial=low)) for pair in pairs)
    return float(samples[samples <= 2 * wide - low].max()) if low < wide < middle else high


def from_samples(
    colour: np.ndarray, alpha: np.ndarray | None = None, white_is_zero: bool = False, profile: bytes | None = None
) -> Image.Image:
    """Grey (H, W) or (H, W, 1), RGB (H, W, 3) or CMYK (H, W, 4) samples of any type as a grey or RGB image."""
    colour = np.atleast_3d(colour if colour.dtype == np.uint8 else stretch(colour))
    height, width, channels = colour.shape
    mode = {1: "L", 3: "RGB", 4: "CMYK"}[channels]
    image = Image.frombytes(mode, (width, height), np.ascontiguousarray(255 - colour if white_is_zero else colour).data)
    image = _from_cmyk(image, profile) if mode == "CMYK" else image
    return image if alpha is None else _on_white(image, Image.fromarray(scale(alpha)))


def to_plain(image: Image.Image) -> Image.Image:
    """A Pillow image of any mode in 8-bit grey or RGB. One that is opaque and already so is returned itself."""
    if image.mode == "F" or image.mode.startswith("I"):
        samples = np.asarray(image)
        alpha = samples != image.info["transparency"] if "transparency" in image.info else None
        # Pillow inverts a white-is-zero TIFF only up to 8 bits.
        return from_samples(samples, alpha, white_is_zero=getattr(image, "tag_v2", {}).get(262) == 0)
    if image.mode == "CMYK":
        # Pillow inverts every CMYK JPEG, but only those with Adobe's marker are stored inverted.
        if image.format in ("JPEG", "MPO") and "adobe" not in image.info:
            image = image.point(lambda level: 255 - level)
        return _from_cmyk(image, image.info.get("icc_profile"))
    if image.has_transparency_data:
        image = in_mode(image.convert("LA") if image.mode == "La" else image, "RGBA")
        return _on_white(image, image.getchannel("A"))
    return in_mode(image, "L" if image.mode in ("1", "L") else "RGB")


def in_mode(image: Image.Image, mode: str) -> Image.Image:
    """Like `convert`, which copies an image that has the mode already."""
    return image if image.mode == mode else image.convert(mode)


def upright(image: Image.Image, orientation: object) -> Image.Image:
    """Apply an EXIF orientation. Any value but 2..8 leaves the image as it is."""
    return image.transpose(TURNS[orientation]) if isinstance(orientation, int) and orientation in TURNS else image


def _on_white(image: Image.Image, alpha: Image.Image) -> Image.Image:
    if np.asarray(alpha).min() == 255:  # as in most screenshots and exported plots
        return in_mode(image, "RGB")
    page = Image.new("RGB", image.size, "white")
    page.paste(image, mask=alpha)
    return page


def _from_cmyk(image: Image.Image, profile: bytes | None) -> Image.Image:
    if profile:
        with suppress(ImageCms.PyCMSError, OSError):  # A damaged or non-CMYK profile counts as none.
            source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
            if converted := ImageCms.profileToProfile(image, source, ImageCms.createProfile("sRGB"), outputMode="RGB"):
                return converted
    return image.convert("RGB")
