"""Models saved by a release must open in every later one, and give the answers that they gave then.

Each folder in `formats/` is a small model of drawn figures, with those answers for the inputs below. Never save one
again: a new format adds folders, and `storage.load` migrates the old ones.
"""

import json
from pathlib import Path

import pytest
from PIL import Image

import figcls

FORMATS = Path(__file__).parent / "formats"
IMAGES = [Image.linear_gradient("L"), Image.radial_gradient("L"), Image.new("RGB", (60, 40), "navy")]
CAPTIONS = ["Western blot of the lysates", "Axial CT of the chest", None]


@pytest.mark.parametrize("folder", sorted(FORMATS.iterdir()), ids=lambda folder: folder.name)
def test_it_opens_and_answers_as_it_did(folder):
    expected = json.loads((folder / "answers.json").read_bytes())
    answers = figcls.load(folder, "cpu").predict(IMAGES, CAPTIONS, CAPTIONS)
    assert answers["predicted"].tolist() == expected["predicted"]
    assert answers["confidence"].tolist() == pytest.approx(expected["confidence"], abs=0.03)
