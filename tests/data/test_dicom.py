import io

import imagecodecs
import numpy as np
import pydicom
import pytest
from pydicom import uid
from pydicom.encaps import encapsulate
from pydicom.pixels import apply_modality_lut, apply_windowing, convert_color_space

from figcls.data.images.reader import open_image
from figcls.errors import ImageError

RGB = np.random.default_rng(0).integers(0, 256, (32, 40, 3), dtype=np.uint8)
RGB[0, 0], RGB[0, 1] = 0, 255
GREY = RGB[..., 0].copy()
DEEP = GREY.astype(np.uint16) * 8 + 100
SIGNED = DEEP.astype(np.int16) - 1100


def item(**tags):
    dataset = pydicom.Dataset()
    dataset.update(tags)
    return dataset


def dicom(samples, photometric="MONOCHROME2", bits=None, **tags):
    dataset = item(SOPClassUID=uid.SecondaryCaptureImageStorage)
    dataset.set_pixel_data(samples, photometric, bits or samples.itemsize * 8)
    dataset.update(tags)
    return dataset


def read(dataset, **options):
    dataset.save_as(file := io.BytesIO(), **(options or {"enforce_file_format": True}))
    return np.asarray(open_image("scan", data=file.getvalue()), int)


def close(actual, expected, tolerance=0):
    assert actual.shape[:2] == expected.shape[:2]
    assert np.abs(actual - np.atleast_3d(expected)).max() <= tolerance


def window(values, centre, width):
    return ((values - (centre - 0.5)) / (width - 1) + 0.5).clip(0, 1) * 255


def test_without_a_window_the_range_is_stretched():
    close(read(dicom(DEEP)), GREY)
    close(read(dicom(SIGNED, WindowCenter=None, WindowWidth=None)), GREY)
    close(read(dicom(DEEP, WindowCenter=0, WindowWidth=0)), GREY)
    close(read(dicom(DEEP, RescaleSlope=-2, RescaleIntercept=5)), 255 - GREY)
    close(read(dicom(np.stack([DEEP, DEEP[::-1] * 3]))), GREY)


def test_rescale_then_first_window_then_inversion():
    tags = {"RescaleSlope": 2, "RescaleIntercept": -1024, "WindowCenter": [40, 900], "WindowWidth": [400, 50]}
    close(read(dicom(DEEP, "MONOCHROME1", **tags)), 255 - window(DEEP * 2.0 - 1024, 40, 400), 0.51)


def test_a_sigmoid_window():
    dataset = dicom(DEEP, WindowCenter=900, WindowWidth=500, VOILUTFunction="SIGMOID")
    close(read(dataset), 255 / (1 + np.exp(-4 * (DEEP - 900.0) / 500)), 0.51)


def test_enhanced_files_keep_their_settings_in_functional_groups():
    shared = item(PixelValueTransformationSequence=[item(RescaleSlope=1, RescaleIntercept=-1000)])
    frames = [item(FrameVOILUTSequence=[item(WindowCenter=centre, WindowWidth=300)]) for centre in (50, 700)]
    dataset = dicom(
        np.stack([DEEP, DEEP]), SharedFunctionalGroupsSequence=[shared], PerFrameFunctionalGroupsSequence=frames
    )
    close(read(dataset), window(DEEP - 1000.0, 50, 300), 0.51)


def test_colour():
    close(read(dicom(RGB, "RGB", WindowCenter=10, WindowWidth=10)), RGB)
    close(read(dicom(RGB, "RGB", PlanarConfiguration=1, PixelData=RGB.transpose(2, 0, 1).tobytes())), RGB)
    close(read(dicom(convert_color_space(RGB, "RGB", "YBR_FULL"), "YBR_FULL")), RGB, 2)


def test_a_palette():
    palette = np.stack([np.arange(256), np.arange(256)[::-1], np.full(256, 9)], axis=1)
    dataset = dicom(GREY, "PALETTE COLOR")
    for colour, levels in zip(["Red", "Green", "Blue"], palette.T, strict=True):
        dataset.add_new(f"{colour}PaletteColorLookupTableDescriptor", "US", [256, 0, 16])
        dataset.add_new(f"{colour}PaletteColorLookupTableData", "OW", (levels * 257).astype("<u2").tobytes())
    close(read(dataset), palette[GREY])
    dataset.set_pixel_data(GREY // 4, "PALETTE COLOR", 8)
    dataset.GreenPaletteColorLookupTableData = dataset.RedPaletteColorLookupTableData
    close(read(dataset), palette[GREY // 4][..., [0, 0, 2]])  # a dark picture stays dark


def test_a_voi_table_applies_where_there_is_no_window():
    table = item(LUTDescriptor=[4096, 0, 12])
    table.add_new("LUTData", "US", list(range(4095, -1, -1)))
    close(read(dicom(DEEP, VOILUTSequence=[table])), (4095 - DEEP) / 4095 * 255, 0.5)


@pytest.mark.parametrize("tags", [{"PixelPaddingValue": -2000}, {"Modality": "CT"}])
def test_padding_takes_no_part_of_the_range(tags):
    padded = np.pad(SIGNED - 24, 2, constant_values=-2000)
    dataset = dicom(padded, Modality=tags.get("Modality", "OT"))
    if "PixelPaddingValue" in tags:
        dataset.add_new("PixelPaddingValue", "SS", -2000)
    close(read(dataset), np.pad(GREY, 2))


@pytest.mark.parametrize("photometric", ["MONOCHROME1", "MONOCHROME2"])
def test_inverse_inverts_once(photometric):
    close(read(dicom(DEEP, photometric, PresentationLUTShape="INVERSE")), 255 - GREY)


def test_empty_rescale_tags_and_an_empty_first_frame():
    close(read(dicom(DEEP, RescaleSlope="", RescaleIntercept="")), GREY)
    close(read(dicom(np.stack([0 * DEEP, DEEP]))), GREY)


CODECS = {
    uid.JPEGLosslessSV1: lambda a, bits: imagecodecs.jpeg8_encode(a, lossless=True, bitspersample=bits),
    uid.JPEGLSLossless: lambda a, bits: imagecodecs.jpegls_encode(a),
    uid.JPEG2000Lossless: lambda a, bits: imagecodecs.jpeg2k_encode(a, reversible=True, codecformat="J2K", mct=False),
}


def compressed(dataset, syntax, frame):
    dataset.file_meta.TransferSyntaxUID = syntax
    dataset.PixelData = encapsulate([bytes(frame)])
    return dataset


@pytest.mark.parametrize("syntax", CODECS, ids=lambda syntax: syntax.keyword)
@pytest.mark.parametrize("samples", [DEEP, SIGNED, GREY, RGB, RGB.astype(np.uint16) * 9], ids=range(5))
def test_lossless_compression(syntax, samples):
    stored = samples if syntax == uid.JPEG2000Lossless else samples.view(f"u{samples.itemsize}")
    dataset = dicom(samples, "RGB" if samples.ndim == 3 else "MONOCHROME2")
    compressed(dataset, syntax, CODECS[syntax](stored, dataset.BitsStored))
    close(read(dataset), RGB if samples.ndim == 3 else GREY)


def test_twelve_bits():
    frame = imagecodecs.jpeg8_encode(DEEP, level=100, bitspersample=12)
    close(read(compressed(dicom(DEEP, bits=12), uid.JPEGExtended12Bit, frame)), GREY, 1)
    frame = imagecodecs.jpeg8_encode(SIGNED.view(np.uint16) & 0xFFF, lossless=True, bitspersample=12)
    close(read(compressed(dicom(SIGNED, bits=12), uid.JPEGLosslessSV1, frame)), GREY)


def test_deflated_rle_and_old_files():
    deflated, packed, old = dicom(DEEP), dicom(DEEP), dicom(DEEP)
    deflated.file_meta.TransferSyntaxUID = uid.DeflatedExplicitVRLittleEndian
    packed.compress(uid.RLELossless)
    del old.file_meta
    for actual in (read(deflated), read(packed), read(old, implicit_vr=True), read(old, implicit_vr=False)):
        close(actual, GREY)


def test_refusals():
    with pytest.raises(ImageError, match=r"scan: too large.*60000x60000"):
        read(dicom(DEEP, Rows=60000, Columns=60000))
    with pytest.raises(ImageError, match=r"scan: .*less than expected"):
        read(dicom(DEEP, PixelData=DEEP.tobytes()[:100]))
    report = dicom(DEEP)
    del report.PixelData, report.Rows
    with pytest.raises(ImageError, match="holds no image"):
        read(report)


def test_real_files_agree_with_pydicoms_own_windowing(shared):
    paths = sorted((shared / "data" / "dicom").iterdir())
    assert len(paths) == 4
    for path in paths:
        dataset = pydicom.dcmread(path)
        shown = apply_windowing(apply_modality_lut(dataset.pixel_array, dataset), dataset)
        sign = -1 if dataset.PhotometricInterpretation == "MONOCHROME1" else 1
        assert sign * np.corrcoef(shown.ravel(), np.asarray(open_image(path))[..., 0].ravel())[0, 1] > 0.999
