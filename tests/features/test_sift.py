import math

import numpy as np
import pytest
import torch
from PIL import Image
from scipy import ndimage
from skimage import color, data

from figcls import features
from figcls.errors import FigclsError
from figcls.features.bovw import DenseSift, filters


def batch(*arrays):
    return torch.from_numpy(np.stack(arrays)).permute(0, 3, 1, 2)


def photo(height, width, top=60):
    return data.astronaut()[top : top + height, 150 : 150 + width]


def plain_sift(channels, brightness):
    """The recipe at every pixel and frame by frame, with none of the module's short cuts."""
    rows = []
    for size in (4, 6, 8, 10):
        u = np.arange(1 - size, size)
        weights = [np.exp(-0.5 * ((u - size * (i - 1.5)) / (1.5 * size)) ** 2).mean() for i in range(4)]
        smooth = ndimage.gaussian_filter(channels, size / 6, mode="nearest", radius=math.ceil(size / 1.5), axes=(0, 1))
        gy, gx = np.gradient(smooth, axis=(0, 1))
        strength = np.hypot(gx, gy) * (np.hypot(gx, gy) >= 1e-4)
        apart = abs((4 / np.pi * np.arctan2(gy, gx)[..., None] - np.arange(8) + 4) % 8 - 4)
        planes = strength[..., None] * np.maximum(0, 1 - apart)
        for axis in (0, 1):
            planes = ndimage.convolve1d(planes, 1 - abs(u) / size, axis, mode="nearest")
        for x in range(3 * (10 - size) // 2, channels.shape[1] - 3 * size, 4):
            for y in range(3 * (10 - size) // 2, channels.shape[0] - 3 * size, 4):
                cells = planes[y::size, x::size][:4, :4] * np.outer(weights, weights)[..., None, None]
                d = cells.transpose(2, 0, 1, 3).reshape(-1, 128)
                visible = d[brightness].sum() / (3 * size + 1) ** 2 >= 0.005
                d = np.minimum(d / (np.linalg.norm(d, axis=1, keepdims=True) + 2**-23), 0.2)
                d = d / (np.linalg.norm(d, axis=1, keepdims=True) + 2**-23)
                rows.append(visible * np.minimum(np.floor(512 * d), 255).ravel())
    return torch.tensor(np.array(rows))


def opponent(image):
    r, g, b = image.transpose(2, 0, 1) / 255
    grey = 0.3 * r + 0.59 * g + 0.11 * b
    return np.stack([grey, (r - g) / 2**0.5 + 0.01 * grey, (r + g - 2 * b) / 6**0.5 + 0.01 * grey], -1)


def assert_nearly_equal(found, expected):
    """Rounding moves a few values by one, and very few by more, where a gradient crosses the cut-off."""
    assert found.shape == expected.shape
    assert expected.any()
    difference = (found.double().cpu() - expected.double()).abs()
    assert (difference > 0).double().mean() < 5e-3
    assert (difference > 1).double().mean() < 5e-4


@pytest.mark.parametrize("stem", ["photo_rocket_small", "text_photo_grey"])
def test_agrees_with_vlfeat(shared, stem):
    reference = np.load(shared / "reference/phow.npz")
    image = np.array(Image.open(shared / f"reference/images/{stem}.png").convert("RGB"))
    found, expected = DenseSift()(batch(image))[0].float(), torch.from_numpy(reference[f"descrs/{stem}"]).float()
    assert np.array_equal(DenseSift.frames(*image.shape[:2]), reference[f"frames/{stem}"][:, [0, 1, 3]])
    assert torch.equal(found.any(1), expected.any(1))
    assert torch.cosine_similarity(found, expected)[expected.any(1)].mean() > 0.9999


@pytest.mark.parametrize(
    ("colour", "convert", "brightness"),
    [
        ("opponent", opponent, 0),
        ("grey", lambda image: image @ np.array([[0.299], [0.587], [0.114]]) / 255, 0),
        ("hsv", color.rgb2hsv, 2),
    ],
)
@pytest.mark.parametrize("scene", ["photo", "grey", "half blank"])
def test_follows_the_recipe(colour, convert, brightness, scene):
    image = photo(59, 83).copy()
    if scene == "grey":
        image[:] = image[..., :1]
    if scene == "half blank":
        image[:, 40:] = 255
    found = features.create("dense_sift", colour=colour)(batch(image))[0]
    assert found.dtype == torch.uint8
    assert_nearly_equal(found, plain_sift(convert(image), brightness))


def test_cutting_an_image_into_spans_changes_nothing(monkeypatch):
    images = batch(photo(90, 121))
    whole = DenseSift()(images)
    monkeypatch.setattr(filters, "SPAN_FRAMES", 7)
    assert_nearly_equal(DenseSift()(images), whole)


def test_parts_of_a_huge_image_are_small():
    for size in filters.SIZES:
        spans = filters.spans(4000, size, torch.device("cpu"))
        assert max(span.pixels.stop - span.pixels.start for span in spans) < 600
        assert sum(span.frames.stop - span.frames.start for span in spans) == len(filters.anchors(4000, size))


def test_rows_do_not_depend_on_the_batch():
    images = batch(photo(48, 64), photo(48, 64, top=200), photo(48, 64)[..., [0, 0, 0]])
    assert torch.equal(DenseSift()(images), torch.cat([DenseSift()(image[None]) for image in images]))


@pytest.mark.parametrize(("height", "width", "count"), [(1, 1, 0), (21, 300, 0), (22, 22, 1), (256, 256, 13_458)])
def test_flat_images_keep_their_frames_as_blanks(height, width, count):
    found = DenseSift()(torch.full((1, 3, height, width), 201, dtype=torch.uint8))
    assert found.shape == (1, count, 384)
    assert DenseSift.frames(height, width).shape == (count, 3)
    assert not found.any()


def test_mistakes_are_named():
    with pytest.raises(FigclsError, match="'opponent', 'hsv' or 'grey'"):
        features.create("dense_sift", colour="lab")
    with pytest.raises(FigclsError, match="uint8"):
        DenseSift()(torch.rand(1, 3, 32, 32))


@pytest.mark.gpu
def test_cuda_agrees_with_the_cpu():
    images = batch(photo(120, 150), photo(120, 150, top=200), photo(120, 150)[..., [0, 0, 0]])
    assert_nearly_equal(DenseSift()(images.cuda()), DenseSift()(images))
