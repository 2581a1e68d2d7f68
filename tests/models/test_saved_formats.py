"""Models saved by a release must open in every later one, and give the answers that they gave then.

Each folder in `formats/` is a small model of drawn figures, with those answers for the first of the inputs below. The
networks' random weights repeat a short pattern, so that an archive holds even GoogLeNet in little space. Never save one
again: a new format adds folders, and `storage.load` migrates the old ones.
"""

import json
import shutil
import sys
from pathlib import Path

import pytest
from PIL import Image

import figcls
from figcls.data.tables import read_table

HERE = Path(__file__).parent
ROWS = read_table(HERE / "inputs/manifest.csv")
IMAGES = [Image.linear_gradient("L"), Image.radial_gradient("L"), Image.new("RGB", (60, 40), "navy")]
IMAGES += [HERE / "inputs" / row["image"] for row in ROWS]
CAPTIONS, FULLTEXTS = (
    ["Western blot of the lysates", "Axial CT of the chest", None, *(row[field] for row in ROWS)]
    for field in ("caption", "fulltext")
)
TOLERANCES = {"1-resnet_pinv": 0.06, "1-googlenet_prelu": 0.005}
"""The answers are those of float32. Where the hardware has bfloat16, `1-resnet_pinv` computes in that."""


@pytest.mark.parametrize("name", sorted(folder.name for folder in (HERE / "formats").iterdir()))
def test_it_opens_and_answers_as_it_did(name, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "faiss", None)  # only a large codebook of visual words may need it
    folder = shutil.copytree(HERE / "formats" / name, tmp_path / name)
    for archive in folder.glob("*.tar.xz"):
        shutil.unpack_archive(archive, folder, filter="data")
    expected = json.loads((folder / "answers.json").read_bytes())
    if name == "1-auto":  # it reads only text, so the figure that has none is an error and not a guess
        expected = {column: values[:2] for column, values in expected.items()}
    count = len(expected["predicted"])
    answers = figcls.load(folder, "cpu").predict(IMAGES[:count], CAPTIONS[:count], FULLTEXTS[:count])
    assert answers["confidence"].tolist() == pytest.approx(expected.pop("confidence"), abs=TOLERANCES.get(name, 0.03))
    assert {column: answers[column].tolist() for column in expected} == expected
