import csv
import io
import struct
import subprocess
import sys
import time
import zlib
from concurrent.futures import ThreadPoolExecutor

import imagecodecs
import numpy as np
import pytest
import tifffile
import torch
from PIL import Image, ImageCms, PngImagePlugin

from figcls.data.images.reader import open_image, open_plain, read_image
from figcls.errors import ImageError

RNG = np.random.default_rng(0)
RGB = RNG.integers(0, 256, (12, 20, 3), dtype=np.uint8)
RGB[0, 0], RGB[0, 1] = 0, 255
GREY = RGB[..., 0]
ALPHA = RNG.integers(0, 256, (12, 20), dtype=np.uint8)
ORIENTED = {
    1: lambda a: a,
    2: lambda a: a[:, ::-1],
    3: lambda a: a[::-1, ::-1],
    4: lambda a: a[::-1],
    5: lambda a: a.swapaxes(0, 1),
    6: lambda a: np.rot90(a, -1),
    7: lambda a: a[::-1, ::-1].swapaxes(0, 1),
    8: np.rot90,
}


def narrow(samples):
    """16-bit samples that stretch back onto these 8-bit ones, though their high bytes are nearly all equal."""
    return samples.astype(np.uint16) * 2 + 1000


def on_white(colour, alpha):
    share = alpha[..., None] / 255
    return np.atleast_3d(colour) * share + 255 * (1 - share)


def pillow(samples, kind, mode=None, **options):
    image = Image.frombytes(mode, samples.shape[1::-1], samples.tobytes()) if mode else Image.fromarray(samples)
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def tiff(samples, **options):
    tifffile.imwrite(file := io.BytesIO(), samples, **options)
    return file.getvalue()


def chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def png(samples, *chunks):
    data = bytes(imagecodecs.png_encode(np.ascontiguousarray(samples)))
    return data[:33] + b"".join(chunks) + data[33:]


def exif(orientation):
    tags = Image.Exif()
    tags[0x0112] = orientation
    return tags.tobytes()


def check(source, expected, tolerance=0):
    image = open_image("figure", data=source) if isinstance(source, bytes) else open_image(source)
    assert image.mode == "RGB"
    assert image.size == expected.shape[1::-1]
    assert np.abs(np.asarray(image, float) - np.atleast_3d(expected)).max() <= tolerance


def without_adobe_marker(jpeg):
    start = jpeg.index(b"\xff\xee")
    return jpeg[:start] + jpeg[start + 2 + int.from_bytes(jpeg[start + 2 : start + 4]) :]


DEEP_ALPHA = ALPHA.astype(np.uint16) * 257
HOLE = np.where(GREY[5, 5] == GREY, 0, 255)
INKS = np.dstack([RGB, ALPHA])
PRINTED = (255 - RGB) * (1 - ALPHA[..., None] / 255)
MULTIPLIED = np.dstack([RGB * (ALPHA[..., None] / 255), ALPHA]).round().astype(np.uint8)
WITH_NAN = GREY / np.float32(100) - 7
WITH_NAN[0, 2:5] = np.nan, np.inf, -np.inf
FILLED = GREY.copy()
FILLED[0, 2:5] = 0, 255, 0

# fmt: off
CASES = {
    **{kind: (pillow(RGB, kind, lossless=True), RGB, 0) for kind in ["PNG", "TIFF", "BMP", "WEBP", "PPM", "JPEG2000"]},
    "8 bits are not stretched": (pillow(GREY // 4 + 90, "PNG"), GREY // 4 + 90, 0),
    "first GIF frame": (pillow(GREY, "GIF", save_all=True, append_images=[Image.fromarray(ALPHA)]), GREY, 0),
    "grey PNG 16": (png(narrow(GREY)), GREY, 0),
    "RGB PNG 16": (png(narrow(RGB)), RGB, 0),
    "RGBA PNG 16": (png(np.dstack([narrow(RGB), DEEP_ALPHA])), on_white(RGB, ALPHA), 1),
    "LA PNG 16": (png(np.dstack([narrow(GREY), DEEP_ALPHA])), on_white(GREY, ALPHA), 1),
    "tRNS grey 16": (png(narrow(GREY), chunk(b"tRNS", narrow(GREY)[5, 5:6].astype(">u2").tobytes())),
                     on_white(GREY, HOLE), 0),
    "tRNS RGB 16": (png(narrow(RGB), chunk(b"tRNS", struct.pack(">3H", 1000, 1000, 1000))),
                    on_white(RGB, 255 * RGB.any(axis=2)), 0),
    "tRNS grey": (pillow(GREY, "PNG", transparency=int(GREY[5, 5])), on_white(GREY, HOLE), 0),
    "RGBA": (pillow(INKS, "PNG"), on_white(RGB, ALPHA), 1),
    "big text": (png(RGB, chunk(b"zTXt", b"k\0\0" + zlib.compress(b"x" * 3_000_000))), RGB, 0),
    "damaged EXIF": (png(RGB, chunk(b"eXIf", b"nonsense")), RGB, 0),
    "RGB JPEG 2000 16": (bytes(imagecodecs.jpeg2k_encode(narrow(RGB), reversible=True)), RGB, 0),
    "PGM 16": (b"P5 20 12 65535\n" + narrow(GREY).astype(">u2").tobytes(), GREY, 0),
    "Deflate TIFF": (tiff(RGB // 2, compression="zlib", predictor=True, rowsperstrip=5), RGB // 2, 0),
    "grey Deflate TIFF": (pillow(GREY // 2, "TIFF", compression="tiff_adobe_deflate"), GREY // 2, 0),
    "planar Deflate": (tiff(RGB.transpose(2, 0, 1), photometric="rgb", planarconfig=2, compression="zlib"), RGB, 0),
    "turned Deflate TIFF": (pillow(RGB, "TIFF", compression="tiff_adobe_deflate", exif=exif(6)), np.rot90(RGB, -1), 0),
    "opaque RGBA": (pillow(np.dstack([RGB, GREY | 255]), "PNG"), RGB, 0),
    "many bands of 16 bits": (tiff(narrow(np.tile(GREY, (30, 20)))), np.tile(GREY, (30, 20)), 0),
    "RGB TIFF 16": (tiff(narrow(RGB), compression="lzw", byteorder=">"), RGB, 0),
    "planar TIFF 16": (tiff(narrow(RGB).transpose(2, 0, 1), photometric="rgb", planarconfig="separate"), RGB, 0),
    "tiled BigTIFF": (tiff(narrow(GREY), tile=(16, 16), bigtiff=True, compression="zlib"), GREY, 0),
    "first TIFF page": (tiff(narrow(RGB).transpose(2, 0, 1), photometric="minisblack"), GREY, 0),
    "RGBA TIFF 16": (tiff(np.dstack([narrow(RGB), DEEP_ALPHA]), photometric="rgb", extrasamples=[2]),
                     on_white(RGB, ALPHA), 1),
    "multiplied alpha": (tiff(MULTIPLIED, photometric="rgb", extrasamples=[1]), on_white(RGB, ALPHA), 2),
    "multiplied alpha 16": (tiff(MULTIPLIED.astype(np.uint16) * 257, photometric="rgb", extrasamples=[1]),
                            on_white(RGB, ALPHA), 2),
    "white is zero": (tiff(GREY, photometric="miniswhite"), 255 - GREY, 0),
    "white is zero 16": (tiff(narrow(GREY), photometric="miniswhite"), 255 - GREY, 0),
    "white is zero float": (tiff(GREY / np.float32(9), photometric="miniswhite"), 255 - GREY, 0),
    "white is zero, alpha": (tiff(np.dstack([GREY, ALPHA]), photometric="miniswhite", extrasamples=[2]),
                             on_white(255 - GREY, ALPHA), 1),
    "signed 16": (tiff((GREY.astype(np.int32) * 257 - 32768).astype(np.int16)), GREY, 0),
    "unsigned 32": (tiff(GREY.astype(np.uint32) + 4_000_000_000), GREY, 0),
    "float64 RGB": (tiff(RGB * 1e-9, photometric="rgb"), RGB, 0),
    "NaN and infinity": (tiff(WITH_NAN), FILLED, 0),
    "all NaN": (tiff(np.full((3, 4), np.nan, np.float32)), np.zeros((3, 4)), 0),
    "all white 16": (tiff(np.full((3, 4), 65535, np.uint16)), np.full((3, 4), 255), 0),
    "CMYK": (pillow(INKS, "TIFF", "CMYK"), PRINTED, 1),
    "CMYK 16": (tiff(INKS.astype(np.uint16) * 257, photometric="separated"), PRINTED, 1),
    "CMYK, alpha": (tiff(np.dstack([INKS, GREY]), photometric="separated", extrasamples=[2]),
                    on_white(PRINTED, GREY), 2),
    "CMYK, RGB profile": (pillow(INKS, "TIFF", "CMYK",
                                 icc_profile=ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()),
                          PRINTED, 1),
    "CMYK JPEG": (pillow(INKS, "JPEG", "CMYK", quality=100), PRINTED, 3),
    "CMYK JPEG, no marker": (without_adobe_marker(pillow(255 - INKS, "JPEG", "CMYK", quality=100)), PRINTED, 3),
}
# fmt: on


def pages(*parts, **options):
    """A TIFF of several pages, each given as its samples and its options."""
    with tifffile.TiffWriter(file := io.BytesIO(), **options) as writer:
        for samples, own in parts:
            writer.write(samples, **own)
    return file.getvalue()


RAMP = np.arange(256, dtype=np.uint8)
BLUE, RED = np.stack([0 * RAMP, 0 * RAMP, RAMP]), np.stack([RAMP, 0 * RAMP, 0 * RAMP])
PALETTE = np.stack([RAMP, RAMP[::-1], RAMP // 2]).astype(np.uint16)
TWO = RGB[..., :2].transpose(2, 0, 1)
BLUE_AND_RED, SMOOTH = np.dstack([TWO[1], 0 * GREY, TWO[0]]), np.tile(GREY.repeat(2, 1), (2, 1))
HOT = narrow(SMOOTH)
HOT[7, 7], HOT[20, 3] = 65535, 9000
SPOT = np.zeros((40, 40), np.uint16)
SPOT[0], SPOT[9, 9:11] = 100, 25500

# fmt: off
INSTRUMENTS = {
    "palette": (tiff(GREY, photometric="palette", colormap=PALETTE * 257), PALETTE.T[GREY], 0),
    "palette of 0..255": (tiff(GREY, photometric="palette", colormap=PALETTE), PALETTE.T[GREY], 0),
    "16-bit palette": (tiff(GREY.astype(np.uint16) * 256, photometric="palette",
                            colormap=PALETTE.repeat(256, 1) * 257), PALETTE.T[GREY], 0),
    "WebP in TIFF": (tiff(RGB, compression="webp", compressionargs={"lossless": True}), RGB, 0),
    "ImageJ": (tiff(TWO, imagej=True, metadata={"axes": "CYX", "LUTs": [BLUE, RED]}), BLUE_AND_RED, 0),
    "ImageJ without colours": (tiff(narrow(TWO), imagej=True, metadata={"axes": "CYX"}), RGB * [1, 1, 0], 0),
    "OME, first slice empty": (tiff(np.stack([0 * TWO, TWO], 1), ome=True, photometric="minisblack",
                                    metadata={"axes": "CZYX", "Channel": {"Color": [65535, -16776961]}}),
                               BLUE_AND_RED, 0),
    "first slice empty": (tiff(narrow(np.stack([0 * GREY, GREY, ALPHA])), photometric="minisblack"), GREY, 0),
    "first 8-bit slice empty": (tiff(np.stack([0 * GREY, GREY]), photometric="minisblack"), GREY, 0),
    "marked thumbnail": (pages((RGB[:9, :15], {"subfiletype": 1}), (RGB, {})), RGB, 0),
    "unmarked thumbnail": (pages((RGB[::4, ::4], {}), (RGB, {})), RGB, 0),
    "thumbnail above the picture": (pages((RGB[::2, ::2], {"subfiletype": 1, "subifds": 1}), (RGB, {})), RGB, 0),
    "thumbnail last": (pages((RGB, {}), (RGB[::4, ::4], {"subfiletype": 1})), RGB, 0),
    "hot pixels": (tiff(HOT), np.where(HOT > 8000, 255, SMOOTH), 0),
    "a small bright spot is no hot pixel": (png(SPOT), SPOT // 100, 0),
}
# fmt: on


@pytest.mark.parametrize("name", INSTRUMENTS)
def test_files_of_instruments_show_what_a_viewer_does(name):
    check(*INSTRUMENTS[name])


def test_huge_images_take_turns_and_lack_of_memory_is_no_damage(monkeypatch):
    monkeypatch.setattr("figcls.data.images.memory.BUDGET", 2 * GREY.size)
    inside, most = [], []

    def finish(image):
        inside.append(image)
        time.sleep(0.02)
        most.append(len(inside))
        return inside.pop()

    monkeypatch.setattr("figcls.data.images.reader._finish", finish)
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda _: open_plain("figure", data=png(GREY)), range(12)))
    assert max(most) == 2
    monkeypatch.setattr("figcls.data.images.reader._finish", lambda _: bytearray(2**62))
    with pytest.raises(ImageError, match="not enough memory"):
        open_image("figure", data=png(GREY))


@pytest.mark.parametrize("name", CASES)
def test_rules(name):
    check(*CASES[name])


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "name", sorted(CASES.keys() - {"big text", "float64 RGB", "CMYK, alpha", "white is zero, alpha"})
)
def test_a_pillow_image_reads_as_its_file(name):
    data, *expected = CASES[name]
    check(Image.open(io.BytesIO(data)), *expected)


@pytest.mark.parametrize(
    "name", ["tRNS grey 16", "white is zero 16", "NaN and infinity", "CMYK JPEG, no marker", "PNG"]
)
def test_a_loaded_pillow_image_reads_as_its_file_and_is_left_alone(name):
    data, *expected = CASES[name]
    image = Image.open(io.BytesIO(data))
    before = image.tobytes(), image.mode, dict(image.info)
    check(image, *expected)
    open_image(image).paste("red", (0, 0, 5, 5))
    assert (image.tobytes(), image.mode, image.info) == before


@pytest.mark.parametrize("mode", [*Image.MODES])
def test_every_mode_keeps_black_and_white(mode):
    base = Image.fromarray(np.array([[0, 255]], np.uint8))
    via = {"La": "LA", "RGBa": "RGBA", "LAB": "RGB"}.get(mode, "I" if mode.startswith("I;") else mode)
    if mode == "I;16N":
        image = Image.frombytes(mode, (2, 1), np.array([0, 255], np.uint16).tobytes())
    else:
        image = base.convert(via).convert(mode)
    check(image, np.array([[0, 255]]), 2)


@pytest.mark.parametrize("orientation", ORIENTED)
def test_orientation_is_applied_once_in_every_format(orientation):
    tag = [(274, "H", 1, orientation, True)]
    expected = ORIENTED[orientation](RGB)
    shallow = [
        pillow(RGB, "JPEG", exif=exif(orientation), quality=100, subsampling=0),
        pillow(RGB, "PNG", exif=exif(orientation)),
        pillow(RGB, "WEBP", exif=exif(orientation), lossless=True),
        tiff(RGB, extratags=tag),
        tiff(RGB, extratags=tag, compression="lzw"),
    ]
    for data in [*shallow, tiff(narrow(RGB), extratags=tag), png(narrow(RGB), chunk(b"eXIf", exif(orientation)[6:]))]:
        check(data, expected, 4)
        check(open_image("figure", data=data), expected, 4)
    for data in shallow:
        image = Image.open(io.BytesIO(data))
        image.load()
        check(image, expected, 4)


def test_a_reduced_jpeg_keeps_both_sides_long_enough():
    data = pillow(np.zeros((500, 1800, 3), np.uint8), "JPEG", exif=exif(6))
    assert open_image("a", 224, data).size == (250, 900)
    assert open_image("a", 251, data).size == (500, 1800)
    image = Image.open(io.BytesIO(data))
    open_image(image, 100)
    assert image.size == (1800, 500)


def test_content_decides_and_the_tensor_is_channels_first(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "größe (1).JPG").write_bytes(png(RGB))
    assert torch.equal(read_image("~/größe (1).JPG"), torch.from_numpy(RGB).permute(2, 0, 1))


def huge_tiff(samples):
    file = io.BytesIO(tiff(samples))
    with tifffile.TiffFile(file) as opened:
        for tag in ("ImageWidth", "ImageLength"):
            opened.pages.first.tags[tag].overwrite(14000)
    return file.getvalue()


EPS = b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 10 10\n%%EndComments\nshowpage\n"
REFUSED = [
    (b"", "empty file"),
    (b"\n<!DOCTYPE html><html>", "HTML page"),
    (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
    (EPS, "PostScript"),
    (b"%PDF-1.7", "PDF"),
    (b'<?xml version="1.0"?><svg/>', "SVG"),
    (b"BMI,age,sex,height,weight", "not an image"),
    (pillow(RGB, "JPEG")[:-40], "truncated"),
    (png(RGB)[:-200], "truncated"),
    (png(RGB)[:8] + chunk(b"IHDR", struct.pack(">IIBBBBB", 14000, 14000, 16, 2, 0, 0, 0)) + png(RGB)[33:], "too large"),
    (huge_tiff(GREY), "too large"),
    (huge_tiff(narrow(GREY)), "too large"),
]


@pytest.mark.parametrize(("data", "cause"), REFUSED, ids=[cause for _, cause in REFUSED])
def test_a_refusal_names_the_file_and_the_cause(data, cause):
    with pytest.raises(ImageError, match=rf"^bad\.png: .*{cause}"):
        open_image("bad.png", data=data)


def test_what_cannot_be_opened(tmp_path):
    with Image.open(io.BytesIO(png(RGB))) as closed:
        pass
    for source, cause in [
        (tmp_path / "absent.png", "file not found"),
        (tmp_path, "directory|denied"),
        (Image.new("RGB", (0, 4)), "no pixels"),
        (Image.open(io.BytesIO(EPS)), "PostScript"),
        (closed, "closed before"),
    ]:
        with pytest.raises(ImageError, match=cause):
            open_image(source)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", CASES)
def test_half_a_file_is_refused(name):
    data = CASES[name][0]
    if name != "first GIF frame":  # Its first frame is whole.
        with pytest.raises(ImageError):
            open_image("half", data=data[: len(data) // (4 if name == "first TIFF page" else 2)])


def test_threads_may_share_a_lazy_image():
    image = Image.open(io.BytesIO(png(narrow(RGB))))
    with ThreadPoolExecutor(4) as pool:
        assert {result.tobytes() for result in pool.map(open_image, [image] * 40)} == {RGB.tobytes()}


def test_pillows_limits_stay_in_force():
    check(*CASES["big text"])
    assert PngImagePlugin.MAX_TEXT_CHUNK == 2**20
    with pytest.raises(Image.DecompressionBombError):
        Image.open(io.BytesIO(huge_tiff(GREY)))


def test_the_readers_import_nothing_slow():
    code = "import sys, figcls.data.images.reader, figcls.data.sources, figcls.data.splits; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert {"torch", "pandas", "pydicom", "tifffile"} & set(modules) == set()


@pytest.mark.parametrize(("name", "count"), [("images", 50), ("instruments", 4)])
def test_the_awkward_images(shared, name, count):
    folder = shared / "inputs" / name
    cases = list(csv.DictReader((folder / "cases.csv").read_text("utf-8").splitlines()))
    assert len(cases) == count
    for case in cases:
        if case["expected"] == "error":
            cause = case["what"].removesuffix(" JPEG").partition(":")[0]
            with pytest.raises(ImageError, match=f"{case['file']}.*{cause}"):
                open_image(folder / case["file"])
        else:
            error = np.asarray(open_image(folder / case["file"]), int) - Image.open(folder / case["expected"])
            assert np.abs(error).mean() <= float(case["max_mean_abs_error"]), case["file"]
