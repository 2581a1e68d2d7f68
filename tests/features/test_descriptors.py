"""Properties of the ten descriptors that follow from their definitions, with no reference files."""

import colorsys
from functools import cache

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st

from figcls import features
from figcls.errors import FigclsError
from figcls.features.descriptors import NAMES, colour, ops

LENGTHS = dict(zip(NAMES, (256, 144, 256, 80, 192, 64, 9, 630, 36, 18), strict=True))
create = cache(features.create)


def describe(name, image):
    return create(name)(image[None])[0]


def noise(height, width, count=1, seed=0):
    generator = torch.Generator().manual_seed(seed)
    return torch.randint(256, (count, 3, height, width), dtype=torch.uint8, generator=generator)


def blobs(height, width, count=1):
    return F.interpolate(noise(12, 12, count).float(), (height, width), mode="bilinear").byte()


def flat(rgb, height=90, width=100):
    return torch.tensor(rgb, dtype=torch.uint8).view(3, 1, 1).repeat(1, height, width)


def drawn(brightness, side=80):
    """A grey image from a function of x and y."""
    y, x = torch.meshgrid(torch.arange(side), torch.arange(side), indexing="ij")
    return brightness(x, y).byte().expand(3, -1, -1)


def filled(vector):
    return vector.nonzero().flatten().tolist()


@pytest.mark.parametrize("name", NAMES)
def test_degenerate_images_give_finite_vectors(name):
    sizes = [(1, 1), (2, 2), (3, 3), (5, 5), (2, 400), (400, 2), (1, 1500), (3, 90)]
    for images in [*(noise(*size) for size in sizes), flat((0, 0, 0))[None], flat((255, 255, 255))[None]]:
        vectors = create(name)(images)
        assert vectors.shape == (1, LENGTHS[name]) and vectors.dtype == torch.float32
        assert vectors.isfinite().all()
    assert create(name)(noise(9, 9, count=0)).shape == (0, LENGTHS[name])


@pytest.mark.parametrize("name", NAMES)
def test_a_vector_depends_on_its_own_pixels_alone(name):
    images = torch.cat([blobs(91, 123, 2), noise(91, 123), flat((9, 9, 9), 91, 123)[None]])
    untouched = images.clone()
    together = create(name)(images)
    assert torch.equal(together, torch.stack([describe(name, image) for image in images]))
    assert torch.equal(together, create(name)(images.contiguous(memory_format=torch.channels_last)))
    with torch.autocast("cpu", torch.bfloat16):
        assert torch.equal(together, create(name)(images))
    assert torch.equal(images, untouched)
    assert not create(name).state_dict()


@pytest.mark.parametrize(
    ("images", "advice"),
    [
        (noise(8, 8).float(), "0..255"),
        (noise(8, 8)[0], "batch axis"),
        (noise(8, 8).permute(0, 2, 3, 1), "channels before"),
        (noise(0, 8), r"\(1, 3, 0, 8\)"),
        (noise(8, 8).numpy(), "ndarray"),
    ],
)
def test_wrong_input_is_explained(images, advice):
    with pytest.raises(FigclsError, match=advice):
        create("cedd")(images)


@given(st.tuples(*[st.integers(0, 255)] * 3))
def test_grey_and_hue_of_any_colour(rgb):
    red, green, blue = rgb
    pixel = flat(rgb, 1, 1)[None]
    assert colour.grey(pixel).item() == (77 * red + 150 * green + 29 * blue + 128) // 256
    assert create("lbf").hue(pixel).item() == int(20 * colorsys.rgb_to_hsv(*rgb)[0] + 1e-9)


def test_linear_grey_undoes_gamma():
    greys = torch.tensor([0, 128, 255], dtype=torch.uint8).expand(1, 3, 1, 3)
    assert colour.LinearGrey()(greys).flatten().tolist() == [0, 55, 255]


def test_shrink_is_bilinear_without_antialiasing():
    images = noise(150, 200)
    expected = F.interpolate(images.float(), (48, 64), mode="bilinear")
    assert (ops.shrink(images, 64) - expected).abs().max() <= 1.5
    assert ops.shrink(noise(2, 400), 64).shape[2:] == (2, 400)


def test_acc_equals_a_count_of_all_pairs():
    is_blue = noise(9, 11)[0, 0] > 80
    image = torch.where(is_blue, flat((0, 0, 255), 9, 11), flat((100, 0, 0), 9, 11))
    expected = torch.zeros(64, 4)
    for index, mask in {8 * 5 + 2 * 3 + 1: is_blue, 2 * 3: ~is_blue}.items():
        places = mask.nonzero()
        distances = (places[:, None] - places).abs().amax(2)
        for distance in range(1, 5):
            expected[index, distance - 1] = 2 * (distances == distance).sum() // (distance * len(places))
    assert torch.equal(describe("acc", image), expected.flatten())


def test_acc_counts_past_the_reach_of_float32():
    assert describe("acc", flat((255, 255, 255), 901, 1300))[4:8].tolist() == [15, 15, 15, 15]


@pytest.mark.parametrize("name", ["cedd", "fcth"])
@pytest.mark.parametrize(
    ("rgb", "entry"),
    [
        ((255, 255, 255), 0),
        ((128, 128, 128), 1),
        ((0, 0, 0), 2),
        ((255, 0, 0), 4),
        ((255, 0, 9), 4),
        ((0, 255, 0), 13),
        ((0, 0, 255), 19),
    ],
)
def test_a_plain_colour_fills_its_palette_entry(name, rgb, entry):
    vector = describe(name, flat(rgb))
    assert filled(vector) == [entry] and vector[entry] == 7


EDGES = [
    (lambda x, y: 200 * (x % 2), 0, 3),
    (lambda x, y: 200 * (y % 2), 1, 2),
    (lambda x, y: 100 + 50 * (x % 2 + y % 2 - 1), 2, 4),
    (lambda x, y: 100 + 50 * (x % 2 - y % 2), 3, 5),
    (lambda x, y: 200 * ((x + y) % 2), 4, 1),
]


@pytest.mark.parametrize(("brightness", "ehd_type", "cedd_class"), EDGES)
def test_ehd_and_cedd_name_each_kind_of_edge(brightness, ehd_type, cedd_class):
    image = drawn(brightness, side=64)
    assert filled(describe("ehd", image)) == list(range(ehd_type, 80, 5))
    assert filled(describe("cedd", image).view(6, 24).sum(1)) == [cedd_class]


def test_ehd_places_edges_in_their_region():
    image = drawn(lambda x, y: 200 * (x % 2) * (x >= 48) * (y < 16), side=64)
    assert filled(describe("ehd", image)) == [5 * 3]


@pytest.mark.parametrize(
    ("brightness", "texture"),
    [
        (lambda x, y: 60 * (y % 2), 1),
        (lambda x, y: 60 * (x % 2), 2),
        (lambda x, y: 60 * ((x + y) % 2), 4),
        (lambda x, y: 128 * (x % 2), 0),  # a detail of 256 folds to nothing
    ],
)
def test_fcth_names_each_kind_of_texture(brightness, texture):
    assert filled(describe("fcth", drawn(brightness)).view(8, 24).sum(1)) == [texture]


def test_centrist_of_ramps():
    across, down = describe("centrist", drawn(lambda x, y: x)), describe("centrist", drawn(lambda x, y: y))
    assert filled(across) == [0b01011011] and filled(down) == [0b11000111]
    assert across.sum() == 78 * 78


@given(st.integers(3, 40), st.integers(3, 40), st.integers(1, 3))
def test_rilbp_is_invariant_to_quarter_turns(height, width, turns):
    image = noise(height, width, seed=height)[0]
    assert torch.equal(describe("rilbp", image), describe("rilbp", image.rot90(turns, (1, 2))))


def test_rilbp_of_flat_and_dotted_images():
    assert describe("rilbp", flat((7, 7, 7))).tolist() == [0] * 35 + [127]
    dots = describe("rilbp", drawn(lambda x, y: 255 * ((x % 2 == 0) & (y % 2 == 0)), side=42))
    assert dots.tolist() == [127 // 3] + [0] * 34 + [127]


def test_foh_equals_the_mean_product_of_memberships():
    image = noise(40, 50)[0]
    red, green, blue = image.flatten(1).double().numpy()

    def sets(values):
        return np.stack([np.interp(values, [0.15, 0.25, 0.45, 0.55, 0.75, 0.85], row) for row in trapezoids])

    trapezoids = [[1, 0, 0, 0, 0, 0], [0, 1, 1, 0, 0, 0], [0, 0, 0, 1, 1, 0], [0, 0, 0, 0, 0, 1]]
    axes = (red - green + 255) / 510, (red + green - 2 * blue + 510) / 1020, (red + green + blue) / 765
    expected = np.einsum("in,jn,kn->kji", *map(sets, axes)).ravel() / len(red)
    np.testing.assert_allclose(describe("foh", image), expected, atol=1e-8)


def test_lbf_of_known_images():
    # A quarter is white and the rest black; the one edge is too little for complexity, which then reads 1.
    quarter = describe("lbf", drawn(lambda x, y: 255 * (x < 20)))
    deviation = 255 * (3 / 16 * 6400 / 6399) ** 0.5
    expected = [0.25, 0.25 + 0.75 / 2, deviation / 128, 0, 0, 1, 2 / 3**0.5, 10 / 16, 0]
    np.testing.assert_allclose(quarter, expected, rtol=1e-3)
    two_hues = torch.cat([flat((200, 100, 100)), flat((0, 0, 200))], dim=1)
    assert describe("lbf", two_hues)[[3, 4, 8]].tolist() == pytest.approx([2 / 20, 0.75, 1])
    assert describe("lbf", flat((255, 255, 255))).tolist() == [1, 0, 0, 0, 0, 1, 0, 1, 0]


def test_lbf_complexity_equals_a_plain_laplacian():
    image = noise(300, 1200)[:, :1].expand(-1, 3, -1, -1)
    square = F.interpolate(image[:, :1].float(), (1024, 1024), mode="nearest-exact")
    laplacian = F.avg_pool2d(square, 3, 1, divisor_override=1) - 9 * square[..., 1:-1, 1:-1]
    assert describe("lbf", image[0])[5] == pytest.approx(laplacian.clamp(0, 255).double().sum().item() / 2**28)


@pytest.mark.parametrize(("rgb", "pixels", "flag"), [((0, 0, 9), 10, 1), ((0, 0, 9), 9, 0), ((0, 0, 8), 100, 0)])
def test_lbf_flags_more_than_one_coloured_pixel_in_a_thousand(rgb, pixels, flag):
    image = flat((0, 0, 0), 90, 100)
    image[:, :1, :pixels] = flat(rgb, 1, pixels)
    assert describe("lbf", image)[8] == flag


def test_phog_finds_the_direction_and_the_regions_of_an_edge():
    def step(position):
        return 255 * (position > 10) + 188 * (position == 10)

    upright = describe("phog", drawn(lambda x, y: step(x))).view(21, 30)
    assert filled(upright.sum(0)) == [15] and filled(upright.sum(1)) == [0, 1, 3, 5, 6, 7, 8]
    level = describe("phog", drawn(lambda x, y: 255 - step(y))).view(21, 30)
    assert filled(level.sum(0)) == [0] and filled(level.sum(1)) == [0, 1, 2, 5, 9, 13, 17]
    assert upright.max() == level.max() == 15
    assert filled(describe("phog", drawn(lambda x, y: step(x + y)))[:30]) == [22, 23]
    assert not describe("phog", flat((50, 90, 200))).any()


def test_tamura_of_known_images():
    assert describe("tamura", flat((90, 90, 90), 64, 64)).tolist() == [2 * 62**2 / 64**2, 0, 62**2] + [0] * 15
    halves = describe("tamura", drawn(lambda x, y: 255 * (x >= 32), side=64))
    assert halves[1] == pytest.approx(127.5 / 64**0.5)
    assert halves[2 + 15] == 2 * 62
    assert describe("tamura", drawn(lambda x, y: 255 * (y >= 32), side=64))[2 + 7] == 2 * 62


@pytest.mark.gpu
@pytest.mark.parametrize("name", NAMES)
def test_cuda_agrees_with_the_cpu(name):
    for images in (torch.cat([blobs(256, 256, 3), noise(256, 256)]), blobs(700, 1100), noise(2, 400), noise(1, 1)):
        on_gpu = features.create(name).cuda()(images.cuda())
        torch.testing.assert_close(on_gpu.cpu(), create(name)(images))
