import pytest
import torch
from safetensors.torch import load_file

from figcls import features
from figcls.data.captions import count_panels
from figcls.data.descriptions import codes_meant_by, descriptions
from figcls.data.drawn import drawn_examples, is_drawn
from figcls.data.images.reader import open_image
from figcls.features.networks.pinned import SIGLIP
from figcls.models.classifiers.priors import CODES, LOOKS


@pytest.mark.parametrize(
    ("name", "codes"),
    [
        ("ggel", ["GGEL"]),
        ("Western_blots", ["GGEL"]),
        ("ct or mri", ["DRMR", "DRCT"]),
        ("X-ray", ["DRXR"]),
        ("bar chart", ["GFIG"]),
        ("not CT", []),
        ("non-gel", []),
        ("other", []),
        ("section", []),
    ],
)
def test_a_users_class_is_recognised_by_its_name(name, codes):
    assert codes_meant_by(name) == codes


@pytest.mark.parametrize(
    ("caption", "count"),
    [
        ("Axial CT of the chest.", 1),
        ("Levels of vitamin A, measured in E. coli (n).", 1),
        ("Liver. (A) CT. ( b ) MRI.", 2),
        ("Blots (A–C) and their quantification (D and E).", 5),
        ("A, Western blot. B, Densitometry; C, Survival.", 3),
        ("a) Cells. b) Counts.", 2),
    ],
)
def test_panels_are_counted_by_their_letters(caption, count):
    assert count_panels(caption) == count


def test_keywords_mind_capitals_and_whole_words():
    keywords = features.create("keywords")
    rows = keywords(["(A) Immunoblots. (B) A CT scan.", "The pet ct owner told us of a section, mean ± SEM.", ""])
    named = [[CODES[column] for column in row.nonzero()[:, 0]] for row in rows[:, keywords.parts()["named"]]]
    assert named == [["DRCT", "GGEL"], [], []] and rows[:, -1].tolist() == [1, 0, 0]


def test_every_class_is_described_and_its_looks_are_embedded():
    vectors = load_file(LOOKS / f"{SIGLIP}.safetensors")
    assert {code: len(own["looks"]) for code, own in descriptions().items()} == {c: len(vectors[c]) for c in CODES}
    assert torch.cat(list(vectors.values())).float().norm(dim=1).tolist() == pytest.approx(
        [1] * sum(map(len, vectors.values())), abs=1e-2
    )


def test_drawn_examples_are_the_same_each_time_and_none_is_blank(tmp_path, monkeypatch):
    first = drawn_examples(2)
    monkeypatch.setenv("FIGCLS_CACHE", str(tmp_path))
    again = drawn_examples(2)
    assert [f.image.read_bytes() for f in first] == [f.image.read_bytes() for f in again] and first[0].image != again[
        0
    ].image
    assert {"DSEM", "GMAT"} < {f.label for f in first} and all(is_drawn(f) and f.split == "train" for f in first)
    assert all(high - low > 40 for low, high in (open_image(f.image).convert("L").getextrema() for f in first))
