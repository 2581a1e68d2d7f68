"""A figure's picture: the embedded image where that is all there is, and otherwise a sharp rendering."""

import ctypes
import io
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pypdfium2 as pdfium
from PIL import ExifTags, Image, ImageChops, ImageStat
from pypdfium2 import raw

from figcls.documents.pdf.figures import Part
from figcls.documents.pdf.text import DESCENT, Page
from figcls.documents.records import LOW_LETTERS
from figcls.runtime.boxes import Box, area, grown, share_inside, turned
from figcls.runtime.png import png

LEAST_SCALE, MOST_SCALE = 3, 8
"""Pixels a point: 216 and 576 dots an inch."""
LONGEST_SIDE, MOST_PIXELS = 4000, 100e6
"""Of a rendering, and of an embedded image that is kept."""
PADDING = 2  # points
MOST_DIFFERENCE = 9
"""In mean grey levels, between an embedded image and the page where it lies. More shows a mask, a clip or a turn."""
LETTER = re.compile(r"\(?([A-Za-z])[).]?$|\(?([A-Za-z])\) ")
"""A line that is one letter, or opens with one in brackets."""


class Picture(NamedTuple):
    """See `ArticleFigure`."""

    picture: bytes
    letters: tuple[tuple[str, Box], ...] = ()
    images: tuple[Box, ...] = ()


def render(
    document: pdfium.PdfDocument, page: Page, scale: float = 1, box: Box | None = None, grey: bool = False
) -> np.ndarray:
    """The page, or a box of it, as `page` is seen."""
    own, (width, height) = document[page.index], page.size
    left, top, right, bottom = box or (0, 0, width, height)
    crop = tuple(max(0, margin) for margin in (left, height - bottom, width - right, top))
    rotation = (90 * page.turns - own.get_rotation()) % 360
    bitmap = own.render(
        scale, rotation, crop, may_draw_forms=False, draw_annots=False, grayscale=grey, rev_byteorder=True
    )
    return np.array(bitmap.to_numpy()).reshape(bitmap.height, bitmap.width, *(() if grey else (-1,)))


def picture(document: pdfium.PdfDocument, parts: Sequence[Part]) -> Picture:
    """A figure that runs over several pages has its parts one under the other."""
    page, box = parts[0]
    images, alone = _images_in(document[page.index], page, box)
    if alone and len(parts) == 1 and (data := _embedded(document, page, *images[0])):
        return Picture(data)
    sharpest = max(
        ((np.prod(image.get_px_size()) / area(own)) ** 0.5 for image, own in images if area(own) > area(box) / 50),
        default=0,
    )
    longest = max(max(box[2] - box[0], box[3] - box[1]) for _, box in parts)
    scale = min(max(LEAST_SCALE, sharpest), MOST_SCALE, LONGEST_SIDE / longest)
    arrays = [render(document, page, scale, grown(box, PADDING)) for page, box in parts]
    width = max(array.shape[1] for array in arrays)
    arrays = [np.pad(array, ((0, 0), (0, width - array.shape[1]), (0, 0)), constant_values=255) for array in arrays]
    pixels, (left, top, _, _) = np.concatenate(arrays), np.maximum(grown(box, PADDING), 0).tolist()

    def shares(own: Box) -> Box:
        across, down = scale / pixels.shape[1], scale / pixels.shape[0]
        return (own[0] - left) * across, (own[1] - top) * down, (own[2] - left) * across, (own[3] - top) * down

    letters = tuple((letter, shares(own)) for letter, own in _letters_in(page, grown(box, PADDING)))
    return Picture(png(pixels), letters, tuple(shares(own) for _, own in images))


def _letters_in(page: Page, box: Box) -> Iterator[tuple[str, Box]]:
    """With the box of the letter itself, as near as the font's size tells it."""
    for line in page.upright:
        if share_inside(line.box, box) > 0.5 and (match := LETTER.match(line.text)):
            letter, size = match[1] or match[2], line.opening.size
            left, baseline = line.box[0] + 0.33 * size * line.text.index(letter), line.box[3] - DESCENT * size
            yield (
                letter,
                (left, baseline - (0.53 if letter in LOW_LETTERS else 0.72) * size, left + 0.6 * size, baseline),
            )


def _images_in(own: pdfium.PdfPage, page: Page, box: Box) -> tuple[list[tuple[pdfium.PdfImage, Box]], bool]:
    """The images within `box`, and whether one of them is the whole figure."""
    left, bottom, right, top = own.get_bbox()
    images, others = [], 0
    for kind, handle, (x0, y0, x1, y1) in _objects(
        own.raw, raw.FPDFPage_CountObjects, raw.FPDFPage_GetObject, pdfium.PdfMatrix()
    ):
        place = turned((x0 - left, top - y1, x1 - left, top - y0), page.turns, (right - left, top - bottom))
        if kind == raw.FPDF_PAGEOBJ_IMAGE and max(share_inside(place, box), share_inside(box, place)) > 0.5:
            images.append((pdfium.PdfImage(handle, own), place))
        elif images or kind == raw.FPDF_PAGEOBJ_TEXT:  # what is drawn before an image lies under it
            others += share_inside((place[0], place[1], place[2] + 0.1, place[3] + 0.1), box) > 0.9 and area(
                place
            ) < 0.9 * area(box)
    fills = len(images) == 1 and share_inside(box, images[0][1]) > 0.95 and share_inside(images[0][1], box) > 0.6
    return images, fills and not others


def _objects(
    owner: object, count: Callable[..., int], get: Callable[..., Any], matrix: pdfium.PdfMatrix
) -> Iterator[tuple[int, Any, Box]]:
    """Each object's kind, handle and bounds on the page, also within forms."""
    left, bottom, right, top = (ctypes.c_float() for _ in range(4))
    plain = matrix == pdfium.PdfMatrix()
    for index in range(count(owner)):
        handle = get(owner, index)
        if (kind := raw.FPDFPageObj_GetType(handle)) == raw.FPDF_PAGEOBJ_FORM:
            raw.FPDFPageObj_GetMatrix(handle, inner := raw.FS_MATRIX())
            yield from _objects(
                handle,
                raw.FPDFFormObj_CountObjects,
                raw.FPDFFormObj_GetObject,
                pdfium.PdfMatrix.from_raw(inner).multiply(matrix),
            )
        elif raw.FPDFPageObj_GetBounds(handle, left, bottom, right, top):
            bounds = left.value, bottom.value, right.value, top.value
            yield kind, handle, bounds if plain else matrix.on_rect(*bounds)


def _embedded(document: pdfium.PdfDocument, page: Page, image: pdfium.PdfImage, place: Box) -> bytes | None:
    """The image itself, a JPEG byte for byte, if it looks as it does on the page."""
    width, height = image.get_px_size()
    if (
        width * height > MOST_PIXELS
        or abs(np.log(width / height * (place[3] - place[1]) / (place[2] - place[0]))) > 0.1
    ):
        return None
    try:
        data = (
            bytes(image.get_data(decode_simple=True)) if image.get_filters(skip_simple=True) == ["DCTDecode"] else b""
        )
        decoded = Image.open(io.BytesIO(data), formats=["JPEG"]) if data else None
        if (
            decoded is None
            or decoded.mode not in ("L", "RGB")
            or decoded.getexif().get(ExifTags.Base.Orientation, 1) != 1
        ):
            data, decoded = b"", image.get_bitmap().to_pil().convert("RGB")
        else:
            decoded.draft("L", (64, 64))
        shown = Image.fromarray(render(document, page, 0.5, place, grey=True))
        small = [own.convert("L").resize((16, 16), Image.Resampling.BOX) for own in (decoded, shown)]
    except (pdfium.PdfiumError, OSError, ValueError):
        return None
    if ImageStat.Stat(ImageChops.difference(*small)).mean[0] > MOST_DIFFERENCE:
        return None
    return data or png(np.asarray(decoded))
