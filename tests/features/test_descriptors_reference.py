"""The ten descriptors against LIRE's stored vectors, at the specification's tolerances."""

import numpy as np
import pytest
import torch
from PIL import Image

from figcls import features


@pytest.fixture(scope="module")
def compare(shared):
    """name -> (image stem, our vector, the reference) for each of the 16 images."""
    folder = shared / "reference"
    references = {**np.load(folder / "lire.npz"), **np.load(folder / "foh64.npz")}
    images = {path.stem: np.array(Image.open(path).convert("RGB")) for path in (folder / "images").glob("*.png")}
    assert len(images) == 16

    def rows(name, key=None):
        extractor = features.create(name)
        for stem, image in images.items():
            ours = extractor(torch.from_numpy(image).permute(2, 0, 1)[None])[0].double().numpy()
            yield stem, ours, references[f"{key or name}/{stem}"]

    return rows


@pytest.mark.parametrize("name", ["acc", "cedd", "centrist", "ehd", "fcth", "rilbp"])
def test_identical_to_lire(compare, name):
    for stem, ours, reference in compare(name):
        np.testing.assert_array_equal(ours, reference, err_msg=stem)


def test_foh(compare):
    for stem, ours, reference in compare("foh", "foh64"):
        np.testing.assert_allclose(ours, reference, rtol=0, atol=1e-5, err_msg=stem)


def test_lbf(compare):
    for stem, ours, reference in compare("lbf"):
        reference = np.nan_to_num(reference)
        tolerance = np.full(8, 1e-3)
        tolerance[6] = 0.015 * (1 + abs(reference[6]))
        assert (abs(ours[:8] - reference) <= tolerance).all(), stem
        assert ours[8] == (not stem.endswith("_grey")), stem


def test_phog(compare):
    for stem, ours, reference in compare("phog"):
        assert abs(ours - reference).max() <= 2, stem
        assert ours.any() == reference.any(), stem
        assert ours @ reference >= 0.999 * np.linalg.norm(ours) * np.linalg.norm(reference), stem


def test_tamura(compare):
    for stem, ours, reference in compare("tamura"):
        error = abs(ours - reference)
        assert error[0] <= 5e-3 and error[1] <= 1e-3, stem
        assert error[2:].sum() <= 0.01 * reference[2:].sum(), stem
