"""The first frame of a DICOM file, as a viewer shows it."""

from typing import IO, Any

import numpy as np
import pydicom
from PIL import Image
from pydicom import uid
from pydicom.pixels import apply_color_lut, apply_modality_lut, apply_voi, get_decoder, pixel_array

from figcls.data.images.pixels import check_size, first_with_content, from_palette, from_samples, stretch, to_bytes

AIR = -1024
"""In Hounsfield units. Anything lower in a CT is padding."""
CODECS = {
    uid.JPEGExtended12Bit: "jpeg8_decode",
    uid.JPEGLossless: "jpeg8_decode",
    uid.JPEGLosslessSV1: "jpeg8_decode",
    uid.JPEGLSLossless: "jpegls_decode",
    uid.JPEGLSNearLossless: "jpegls_decode",
    uid.JPEG2000: "jpeg2k_decode",
    uid.JPEG2000Lossless: "jpeg2k_decode",
    uid.HTJ2K: "jpeg2k_decode",
    uid.HTJ2KLossless: "jpeg2k_decode",
    uid.HTJ2KLosslessRPCL: "jpeg2k_decode",
}
"""The compressions that pydicom cannot always undo with Pillow alone, and the function of imagecodecs for each."""


def decode_dicom(file: IO[bytes]) -> Image.Image:
    """The first frame that is not blank, as a grey or RGB image."""
    header = pydicom.dcmread(file, force=True, stop_before_pixels=True)
    if not header.get("Rows") or not header.get("Columns"):
        raise ValueError("a DICOM file that holds no image, or is truncated")
    check_size(header.Columns, header.Rows)
    file.seek(0)
    dataset = pydicom.dcmread(file, force=True)
    if "TransferSyntaxUID" not in dataset.file_meta:
        implicit = dataset.original_encoding[0]
        dataset.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian if implicit else uid.ExplicitVRLittleEndian

    frames = range(int(_first(dataset.get("NumberOfFrames")) or 1))
    return first_with_content(_frame(pixel_array(dataset, index=index), dataset) for index in frames)


def _frame(samples: np.ndarray, dataset: pydicom.Dataset) -> Image.Image:
    if dataset.PhotometricInterpretation == "PALETTE COLOR":
        return from_samples(from_palette(apply_color_lut(samples, dataset)[..., :3]))
    if samples.ndim == 3:  # YBR has come back as RGB
        return from_samples(samples)
    values = _rescale(samples, _settings(dataset, "PixelValueTransformationSequence"))
    inverted = dataset.PhotometricInterpretation == "MONOCHROME1" or dataset.get("PresentationLUTShape") == "INVERSE"
    grey = _window(values, _settings(dataset, "FrameVOILUTSequence"))
    if grey is None and dataset.get("VOILUTSequence"):
        top = 2 ** dataset.VOILUTSequence[0].LUTDescriptor[2] - 1
        grey = to_bytes(apply_voi(np.rint(values).astype(np.int32), dataset) / top)
    if grey is None:
        if (padding := _padding(samples, dataset)).any() and not padding.all():  # it shows black
            values = np.where(padding, values[~padding].max() if inverted else values[~padding].min(), values)
        grey = stretch(np.maximum(values, AIR) if dataset.get("Modality") == "CT" and values.min() < AIR else values)
    return from_samples(grey, white_is_zero=inverted)


def _rescale(samples: np.ndarray, settings: pydicom.Dataset) -> np.ndarray:
    if settings.get("ModalityLUTSequence"):
        return apply_modality_lut(samples, settings)
    slope, intercept = _first(settings.get("RescaleSlope")), _first(settings.get("RescaleIntercept"))
    return samples * (slope or 1.0) + (intercept or 0.0) if slope or intercept else samples  # either may be empty


def _padding(samples: np.ndarray, dataset: pydicom.Dataset) -> np.ndarray:
    """Where the samples only fill the square around what was scanned."""
    ends = [end for tag in ("PixelPaddingValue", "PixelPaddingRangeLimit") if isinstance(end := dataset.get(tag), int)]
    if samples.dtype.kind == "i":  # written without a sign, as they often are
        ends = [end - 2**16 * (end >= 2**15) for end in ends]
    return (min(ends) <= samples) & (samples <= max(ends)) if ends else np.zeros(samples.shape, bool)


def _settings(dataset: pydicom.Dataset, sequence: str) -> pydicom.Dataset:
    """Where the first frame's rescale or window stands: enhanced multi-frame files keep them in functional groups."""
    for name in ("PerFrameFunctionalGroupsSequence", "SharedFunctionalGroupsSequence"):
        if (groups := dataset.get(name)) and (items := groups[0].get(sequence)):
            return items[0]
    return dataset


def _window(values: np.ndarray, settings: pydicom.Dataset) -> np.ndarray | None:
    """The first VOI window onto 0..255 (DICOM PS3.3, C.11.2.1), if there is one."""
    centre, width = _first(settings.get("WindowCenter")), _first(settings.get("WindowWidth"))
    if centre is None or width is None or width <= 0:
        return None
    offsets = values.astype(np.float64) - centre
    function = settings.get("VOILUTFunction")
    if function == "SIGMOID":
        return to_bytes(0.5 + 0.5 * np.tanh(2 * offsets / width))
    if function == "LINEAR_EXACT" or width <= 1:
        return to_bytes(offsets / width + 0.5)
    return to_bytes((offsets + 0.5) / (width - 1) + 0.5)


def _first(value: Any) -> float | None:
    value = value[0] if isinstance(value, pydicom.multival.MultiValue) else value
    return None if value in (None, "") else float(value)


# The rest makes this module a decoding plugin of pydicom, which then sees to signs, colour spaces and frames.


def is_available(syntax: str) -> bool:
    return syntax in CODECS


def decode_frame(frame: bytes, runner: Any) -> bytes:
    import imagecodecs

    codec, colour = CODECS[runner.transfer_syntax], runner.samples_per_pixel > 1
    # The header names a JPEG's colour space, so the codec is told to convert nothing.
    options = {"colorspace": "RGB", "outcolorspace": "RGB"} if colour and codec == "jpeg8_decode" else {}
    samples = getattr(imagecodecs, codec)(frame, **options)
    if colour:
        runner.set_option("planar_configuration", int(samples.shape != (runner.rows, runner.columns, 3)))
    return samples.astype(f"<u{runner.bits_allocated // 8}").tobytes()


for _syntax in CODECS:
    get_decoder(_syntax).add_plugin("figcls", (__name__, "decode_frame"))
