"""The viewpoint paper's feature groups, against scikit-image and NumPy wherever they have the operation."""

from itertools import product

import numpy as np
import pytest
import torch
from scipy import ndimage, stats
from skimage import exposure, feature, filters, measure

from figcls import features
from figcls.errors import FigclsError
from figcls.features.viewpoint import NAMES
from figcls.features.viewpoint.global_binary_pattern import equalise, large_components, top_class

LENGTHS = dict(zip(NAMES, (1144, 945, 2112, 896, 59, 1360), strict=True))


def batch(*greys):
    return torch.from_numpy(np.stack(greys).astype(np.uint8))[:, None].expand(-1, 3, -1, -1)


def describe(name, grey, **settings):
    return features.create(name, **settings)(batch(grey))[0].double().numpy()


def clouds(height, width, seed=0, blur=2):
    smooth = ndimage.gaussian_filter(np.random.default_rng(seed).random((height, width)), blur)
    return exposure.rescale_intensity(smooth, out_range=np.uint8)


def cells(image, grids):
    for grid in grids:
        rows, columns = (grid * np.arange(side) // side for side in image.shape)
        yield from (image[rows == row][:, columns == column] for row, column in product(range(grid), repeat=2))


@pytest.mark.parametrize("name", NAMES)
def test_degenerate_images_give_finite_vectors(name):
    random = np.random.default_rng(0)
    noise = [random.integers(256, size=size) for size in [(1, 1), (2, 2), (5, 5), (2, 400), (400, 1)]]
    for grey in [*noise, np.zeros((40, 30)), np.full((40, 30), 255), 255 * np.eye(20)]:
        vector = describe(name, grey)
        assert vector.shape == (LENGTHS[name],) and np.isfinite(vector).all()


@pytest.mark.parametrize("name", NAMES)
def test_a_vector_does_not_depend_on_its_batch(name):
    images = batch(clouds(61, 83), np.zeros((61, 83)), clouds(61, 83, seed=1, blur=0))
    extractor = features.create(name)
    torch.testing.assert_close(extractor(images), torch.cat([extractor(image[None]) for image in images]))
    assert not extractor.state_dict()


def test_texture_statistics_of_every_cell():
    grey = clouds(59, 47)
    ours = describe("texture_statistics", grey).reshape(88, 13)
    for row, cell in zip(ours, cells(grey, (1, 2, 3, 5, 7)), strict=True):
        x = cell.ravel() / 255
        quarters = np.sort(x.repeat(4)).reshape(4, -1).mean(1)
        intensity = [x.min(), x.max(), x.mean(), np.ptp(x), x.std(), np.median(x), stats.moment(x, 3), x @ x]
        pairs = feature.graycomatrix(cell // 16, [1], [0, np.pi / 2], levels=16, symmetric=True).sum(3, keepdims=True)
        haralick = [feature.graycoprops(pairs, name).item() for name in ("entropy", "energy", "homogeneity")]
        np.testing.assert_allclose(row, [*intensity, quarters[3], quarters[0], *haralick], rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize("shape", [(128, 128), (127, 161)])
@pytest.mark.parametrize(("ring", "sector"), [(7, 3), (6, 14), (6, 27)])
def test_polar_fourier_peaks_at_the_frequency_and_direction_of_a_wave(shape, ring, sector):
    y, x = np.indices(shape)
    frequency, angle = 0.5 * 2 ** (6 * ((ring + 0.5) / 8 - 1)), np.pi * (sector + 0.5) / 32
    wave = 128 + 100 * np.sin(2 * np.pi * frequency * (x * np.cos(angle) + y * np.sin(angle)))
    vector = describe("polar_fourier", wave)
    finest = vector[-8 * 32 :].reshape(8, 32)
    assert np.unravel_index(finest.argmax(), finest.shape) == (ring, sector)
    assert vector[0] == pytest.approx(finest.mean())


def test_polar_fourier_ignores_position_and_brightness_and_follows_a_mirror():
    grey = clouds(64, 80) // 2
    vector = describe("polar_fourier", grey)
    np.testing.assert_allclose(describe("polar_fourier", np.roll(grey, (9, 20), (0, 1)) + 50), vector, atol=1e-6)
    # The outermost ring touches the highest frequency, which an even side holds on one side only.
    inner, mirrored = (v[-256:].reshape(8, 32)[:7] for v in (vector, describe("polar_fourier", grey[:, ::-1])))
    np.testing.assert_allclose(mirrored[:, ::-1], inner, atol=1e-6)


@pytest.mark.parametrize(("scale", "orientation"), [(0, 0), (1, 3), (2, 6)])
def test_wavelet_energies_find_the_direction_and_place_of_a_wave(scale, orientation):
    y, x = np.indices((256, 256))
    angle = np.pi * orientation / 8
    wave = 100 * np.sin(2 * np.pi * (x * np.cos(angle) + y * np.sin(angle)) / (8 * 2**scale))
    energies = describe("wavelet_energies", 128 + wave * (x >= 128) * (y < 128)).reshape(3, 88, 8)
    top_right = energies[scale, 2]
    assert top_right.argmax() == orientation and top_right.max() > 0.5
    far_away = energies[0, -7 * 2 + 1]
    np.testing.assert_allclose(far_away, 1 / 8, atol=0.06)


def test_wavelet_energies_of_a_flat_image_favour_no_orientation():
    np.testing.assert_allclose(describe("wavelet_energies", np.full((50, 70), 200)), 1 / 8)


def test_edge_directions_equal_histograms_of_sobel_gradients():
    grey = clouds(50, 61)
    gradient = 4 * (filters.sobel_v(grey.astype(float)) + 1j * filters.sobel_h(grey.astype(float)))
    ours = describe("edge_directions", grey).reshape(14, 64)
    for row, cell in zip(ours, cells(gradient, (1, 2, 3)), strict=True):
        direction = np.rint(np.angle(cell.ravel()) * 32 / np.pi).astype(int) % 64
        expected = np.bincount(direction, np.rint(abs(cell.ravel())), minlength=64)
        np.testing.assert_allclose(row, expected / expected.sum(), atol=1e-7)


def test_uniform_lbp_equals_scikit_image_on_the_square_ring():
    grey = clouds(67, 90, blur=1)
    counts = np.zeros(256)
    for step in (1, 2, 4, 8):
        small = measure.block_reduce(grey[: 67 // step * step, : 90 // step * step].astype(int), step)
        # Radius 1 meets the four side neighbours exactly, and radius √2 the four corners.
        sides, corners = (feature.local_binary_pattern(small, 8, r)[1:-1, 1:-1].astype(int) for r in (1, 2**0.5))
        codes = sides & 0b01010101 | corners & 0b10101010
        # scikit-image goes anticlockwise from the right, and we go clockwise from the top left.
        codes = sum((codes >> (3 - bit) % 8 & 1) << bit for bit in range(8))
        counts += step * np.bincount(codes.ravel(), minlength=256)
    uniform = np.array([(code ^ (code >> 1 | code << 7) & 255).bit_count() <= 2 for code in range(256)])
    expected = np.append(counts[uniform], counts[~uniform].sum())
    np.testing.assert_allclose(describe("uniform_lbp", grey), expected / expected.sum(), atol=1e-7)


@pytest.mark.parametrize("seed", range(3))
def test_equalising_and_otsu_equal_scikit_image(seed):
    grey = clouds(70, 90, seed)
    grey[: 20 * seed] = 0
    equalised = equalise(torch.from_numpy(grey)[None])[0].numpy()
    np.testing.assert_array_equal(equalised, np.floor(255 * exposure.equalize_hist(grey) + 1e-9))
    for values in (grey, equalised):
        expected = values > filters.threshold_multiotsu(values, classes=4)[-1]
        np.testing.assert_array_equal(top_class(torch.from_numpy(values)[None])[0], expected)


@pytest.mark.parametrize("levels", [[9], [0, 200], [10, 20, 255], [0, 1, 2, 3]])
def test_with_few_levels_the_top_class_is_the_brightest_unless_flat(levels):
    values = torch.tensor(levels, dtype=torch.uint8).repeat(1, 5, 3)
    assert torch.equal(top_class(values), (values == levels[-1]) & (len(levels) > 1))


@pytest.mark.parametrize(("shape", "area"), [((512, 512), 30), ((256, 256), 8), ((255, 513), 15)])
def test_small_components_are_removed_as_in_scikit_image(shape, area):
    mask = np.random.default_rng(0).random(shape) < 0.36
    labels = measure.label(mask, connectivity=2)
    areas = np.bincount(labels.ravel())
    assert area in areas and area - 1 in areas
    np.testing.assert_array_equal(large_components(torch.from_numpy(mask)[None])[0], mask & (areas[labels] >= area))


def test_global_binary_pattern_maps_bright_structures_by_columns():
    grey = np.random.default_rng(0).integers(3, size=(512, 512))
    grey[:128, 256:384] = 200
    grey[400:405, 40:45] = 200  # too small
    extractor = features.create("global_binary_pattern", sizes=[4, 2])
    vector = extractor(batch(grey))[0]
    assert list(extractor.parts()) == ["m4", "m2"]
    assert vector[extractor.parts()["m4"]].tolist() == [0] * 8 + [1] + [0] * 7
    assert vector[extractor.parts()["m2"]].tolist() == [0, 0, 0.25, 0]


@pytest.mark.parametrize("sizes", [8, "8", [], [0], [2.5], [100_000]])
def test_wrong_sizes_are_explained(sizes):
    with pytest.raises(FigclsError, match="sizes must be"):
        features.create("global_binary_pattern", sizes=sizes)


@pytest.mark.gpu
@pytest.mark.parametrize("name", NAMES)
def test_cuda_agrees_with_the_cpu(name):
    for images in (batch(clouds(256, 256), clouds(256, 256, 1, blur=0)), batch(clouds(61, 83)), batch(np.eye(2))):
        on_gpu = features.create(name).cuda()(images.cuda())
        torch.testing.assert_close(on_gpu.cpu(), features.create(name)(images))
