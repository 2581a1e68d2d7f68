"""The first frame of a DICOM file, as a viewer shows it."""

from typing import IO, Any

import numpy as np
import pydicom
from PIL import Image
from pydicom import uid
from pydicom.pixels import apply_color_lut, apply_modality_lut, get_decoder, pixel_array

from figcls.data.pixels import check_size, from_samples, stretch, to_bytes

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
    """The first frame as a grey or RGB image."""
    header = pydicom.dcmread(file, force=True, stop_before_pixels=True)
    if not header.get("Rows") or not header.get("Columns"):
        raise ValueError("a DICOM file that holds no image, or is truncated")
    check_size(header.Columns, header.Rows)
    file.seek(0)
    dataset = pydicom.dcmread(file, force=True)
    if "TransferSyntaxUID" not in dataset.file_meta:
        implicit = dataset.original_encoding[0]
        dataset.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian if implicit else uid.ExplicitVRLittleEndian

    samples = pixel_array(dataset, index=0)  # YBR comes back as RGB.
    if dataset.PhotometricInterpretation == "PALETTE COLOR":
        return from_samples(apply_color_lut(samples, dataset)[..., :3])
    if samples.ndim == 3:
        return from_samples(samples)
    values = apply_modality_lut(samples, _settings(dataset, "PixelValueTransformationSequence"))
    grey = _window(values, _settings(dataset, "FrameVOILUTSequence"))
    return from_samples(grey, white_is_zero=dataset.PhotometricInterpretation == "MONOCHROME1")


def _settings(dataset: pydicom.Dataset, sequence: str) -> pydicom.Dataset:
    """Where the first frame's rescale or window stands: enhanced multi-frame files keep them in functional groups."""
    for name in ("PerFrameFunctionalGroupsSequence", "SharedFunctionalGroupsSequence"):
        if (groups := dataset.get(name)) and (items := groups[0].get(sequence)):
            return items[0]
    return dataset


def _window(values: np.ndarray, settings: pydicom.Dataset) -> np.ndarray:
    """The first VOI window onto 0..255 (DICOM PS3.3, C.11.2.1), or without one the whole range."""
    centre, width = _first(settings.get("WindowCenter")), _first(settings.get("WindowWidth"))
    if centre is None or width is None or width <= 0:
        return stretch(values)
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
