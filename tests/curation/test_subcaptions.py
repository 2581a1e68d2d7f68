"""Captions are shared out among their panels, and other letters are not taken for panels."""

import doctest
import inspect
import random
import re
import time

import pytest
from support import in_new_process

import figcls
from figcls.curation.panels.subcaptions import LONGEST_CAPTION, named_letters, split_caption
from figcls.data.sources import read_figures
from figcls.data.sources.manifest import TableOptions
from figcls.documents.xml_reader import XmlReader

FORMS = ["({})", "( {} )", "[{}]", "{})", "{},", "{}.", "{}:", "{} –", "({}).", "Panel {}:", "Figure 3{}:", "3{}", "{}"]


def test_the_example_runs_and_the_arguments_are_explained():
    example = doctest.DocTestParser().get_doctest(figcls.split_caption.__doc__, {"figcls": figcls}, "", "", 0)
    failed, tried = doctest.DocTestRunner().run(example)
    assert tried and not failed
    explained = inspect.getdoc(split_caption).partition("Args:")[2]
    assert all(f"{name}:" in explained for name in inspect.signature(split_caption).parameters)


def test_it_needs_no_torch():
    code = "import sys, figcls; assert figcls.split_caption('(A) CT. (B) MRI.'); assert 'torch' not in sys.modules"
    assert in_new_process("-c", code).returncode == 0


@pytest.mark.parametrize("letters", ["AB", "ab"])
@pytest.mark.parametrize("form", FORMS)
def test_each_way_to_write_a_mark(form, letters):
    first, second = map(form.format, letters)
    expected = dict(zip(letters, ["Liver. Plain CT.", "Liver. Late MRI."], strict=True))
    assert split_caption(f"Liver. {first} Plain CT. {second} Late MRI.") == expected


@pytest.mark.parametrize(
    ("group", "letters"),
    [
        ("(A–C)", "ABC"),
        ("(A)-(C)", "ABC"),
        ("(A to C)", "ABC"),
        ("A–C,", "ABC"),
        ("(A and D)", "AD"),
        ("(A) and (D)", "AD"),
        ("(A, B)", "AB"),
        ("(A,C–D)", "ACD"),
        ("(A1 and A2)", "A"),
        ("(A–A'')", "A"),
    ],
)
def test_a_group_of_letters_shares_its_text(group, letters):
    others = [letter for letter in "ABCDE" if letter not in letters]
    caption = f"{group} Roots. " + " ".join(f"({letter}) Leaves." for letter in others)
    assert split_caption(caption) == dict.fromkeys(letters, "Roots.") | dict.fromkeys(others, "Leaves.")


@pytest.mark.parametrize(
    ("caption", "texts"),
    [
        ("Jaw in dorsal (A) and ventral (B) views.", ["Jaw in dorsal views.", "Jaw in ventral views."]),
        ("Jaw in (A) dorsal and (B) ventral views.", ["Jaw in dorsal views.", "Jaw in ventral views."]),
        ("Yield of a wheat and b rye.", ["Yield of wheat.", "Yield of rye."]),
        ("Organs: A, liver; B, lymph node.", ["Organs: liver.", "Organs: lymph node."]),
        ("The cyst is large (A). It has shrunk (B).", ["The cyst is large.", "It has shrunk."]),
        ("The cyst (A, arrow). Its wall (B, star).", ["The cyst (A, arrow).", "Its wall (B, star)."]),
        ("CT (a) shows a dense mass, and MRI (b) a cyst.", ["CT shows a dense mass.", "MRI a cyst."]),
        ("Oak. A Bark in May; B. Leaf.", ["Oak. Bark in May.", "Oak. Leaf."]),
        ("Oak trees(A) Bark. (B) Leaf.", ["Oak trees. Bark.", "Oak trees. Leaf."]),
        ("Oak (A) Bark (B) Leaf", ["Oak Bark.", "Oak Leaf."]),
        ("Oak.\n(A)\u00a0Bark.\n(B)\u2009Leaf.", ["Oak. Bark.", "Oak. Leaf."]),
        (
            "(A, B) Roots after rain (A) or drought (B). They are stained. (C) Leaves.",
            ["Roots after rain. They are stained.", "Roots after drought. They are stained.", "Leaves."],
        ),
        ("(A) Roots (a) and tips (b). (B) Leaves.", ["Roots (a) and tips (b).", "Leaves."]),
        ("(A) Roots. (B) Tips, as in (A) and Fig. 2C.", ["Roots.", "Tips, as in (A) and Fig. 2C."]),
        ("(A) Roots, enlarged in (B). (B) Tips.", ["Roots, enlarged in (B).", "Tips."]),
        ("Bark (a) and leaf (b). The arrow in (b) shows rust.", ["Bark.", "leaf. The arrow in (b) shows rust."]),
        ("(A) Water. (B) Cells fed curcumin (C) died.", ["Water.", "Cells fed curcumin (C) died."]),
        ("Jaw. A. lateral view; B. dorsal view.", ["Jaw. lateral view.", "Jaw. dorsal view."]),
        ("A. Roots. B. Tips. C. elegans ate them.", ["Roots.", "Tips. C. elegans ate them."]),
        ("A. Growth of E. coli. B. Growth with vitamin C.", ["Growth of E. coli.", "Growth with vitamin C."]),
        (
            "(A) Roots. (B) Tips. They are red. Scale bar, 1 mm.",
            ["Roots. Scale bar, 1 mm.", "Tips. They are red. Scale bar, 1 mm."],
        ),
        ("(A) Roots. Bar, 1 cm. (B) Tips. Bar, 1 mm.", ["Roots. Bar, 1 cm.", "Tips. Bar, 1 mm."]),
        ("(A) Roots. (B) Tips. Bars: 1 cm (A), 2 mm (B).", ["Roots. Bars: 1 cm.", "Tips. Bars: 2 mm."]),
        (
            "A, Side. B, Top. C, cortex; LV, ventricle.",
            ["Side. C, cortex; LV, ventricle.", "Top. C, cortex; LV, ventricle."],
        ),
    ],
)
def test_each_panel_gets_its_own_text(caption, texts):
    assert list(split_caption(caption).values()) == texts


@pytest.mark.parametrize(
    "caption",
    [
        "",
        "Levels of vitamin A, vitamin B, and vitamin C.",
        "A 45-year-old man with hepatitis B. C-reactive protein was high.",
        "A lymph node. B cells are brown.",
        "Number (n) of spike(s) against time (s) and mass (g).",
        "Steps: (i) wash, (ii) dry, (iii) weigh, (iv) store and (v) count.",
        "Growth of A. thaliana and B. napus.",
        "Ultrasound. A, aorta; B, bladder; C, colon.",
        "The aorta (A) lies behind the bladder (B).",
        "Pelvis. Abbreviations: a, pubis; b, ilium; c, socket.",
        "Arrow A points at the cyst and arrow B at its wall.",
        "Yield by plot. a P < 0.05 against water; b P < 0.01 against soil.",
        "The cells of Fig. 2A, Fig. 2 (B) and Figure 3 (C) (H and E, ×40).",
        "Chlorophyll a and b after 24 h at 37 °C.",
        "Spectra of the ester (2a) and the acid (2b), as in Fig. 1A. See also Figure 1B. Lines are fits.",
        "Liver (A).",
    ],
)
def test_other_letters_are_no_panels(caption):
    assert split_caption(caption) == {} and named_letters(caption) == []


def test_a_letter_without_text_of_its_own_is_named_but_gets_no_entry():
    caption = "Oak. (A) Bark. (B) Leaf. (C)"
    assert named_letters(caption) == ["A", "B", "C"] and list(split_caption(caption)) == ["A", "B"]


def test_a_run_may_lack_a_letter_or_go_on_from_another_page():
    assert named_letters("(A) Bark. (B) Leaf. (D) Root. (N) Nitrogen.") == ["A", "B", "D"]
    assert named_letters("(A) Bark, seen from outside (D). (B) Leaf.") == ["A", "B"]
    assert named_letters("Mice given (a) salt or (b) sugar. Strains: black (B6) and grey (D2).") == ["a", "b"]
    assert split_caption("(E) Bark. (F) Leaf.") == {"E": "Bark.", "F": "Leaf."}


def test_bold_type_tells_a_letter_from_a_word():
    caption = "Growth of a seedling in a pot and b soil."
    bold = [(place, place + 1) for place in (caption.index("a seedling"), caption.index("b soil"))]
    assert split_caption(caption, bold)["a"] == "Growth of seedling in a pot." != split_caption(caption)["a"]
    caption = "A wild type B mutant"
    assert split_caption(caption, [(0, 1), (12, 13)]) == {"A": "wild type.", "B": "mutant."}
    assert split_caption(caption) == {} == split_caption(caption, [(0, len(caption))])


def test_bold_type_comes_from_the_xml():
    caption = "<caption><p>Moss in <bold>A</bold> sun or <bold>B</bold> shade.</p></caption>"
    data = f'<article><body><fig>{caption}<graphic href="a.png"/></fig></body></article>'
    [figure] = XmlReader().read(data.encode(), "a.xml")[0].figures
    assert split_caption(figure.caption, figure.bold) == {"A": "Moss in sun.", "B": "Moss in shade."}


def test_composed_captions_come_apart_into_what_they_were_made_of():
    rng = random.Random(0)
    fillers = ["", " with vitamin A", " in a dish (n = 3)", " of E. coli", " (see Fig. 2B)", " after 24 h", " vs. Sham"]
    for _ in range(300):
        letters = rng.choice(["ABCDEFGHIJKL", "abcdefghijkl"])[: rng.randint(2, 12)]
        form, title, note = rng.choice(FORMS), rng.choice(["", "Moss. "]), rng.choice(["", " Scale bar, 5 mm."])
        texts = {
            letter: " ".join(f"Shoot{index} grew{rng.choice(fillers)}." for _ in range(rng.randint(1, 3)))
            for index, letter in enumerate(letters)
        }
        caption = title + " ".join(f"{form.format(letter)} {text}" for letter, text in texts.items()) + note
        assert split_caption(caption) == {letter: title + text + note for letter, text in texts.items()}, caption


def test_any_text_gives_only_named_letters_and_its_own_words():
    rng = random.Random(0)
    pieces = [*"ABCabc()[],.;:–'1", " ", " ", " ", " and ", " in ", " Moss ", " rye ", "(A)", "(B)", ". ", "Panel "]
    split = 0
    for _ in range(2000):
        caption = "".join(rng.choices(pieces, k=rng.randint(1, 40)))
        bold = [(start, start + rng.randint(-1, 3)) for start in rng.sample(range(-2, 60), rng.randint(0, 3))]
        texts, letters = split_caption(caption, bold), named_letters(caption, bold)
        assert set(texts) <= set(letters) and all(texts.values()), caption
        assert all(text.count(word) <= caption.count(word) for text in texts.values() for word in ("Moss", "rye"))
        assert all(re.fullmatch("[A-Za-z]", letter) for letter in letters)
        split += bool(texts)
    assert split > 200


@pytest.mark.parametrize("unit", ["(", "(A) ", "A, ", "a b ", " ", "(A) x (B), ", "(A–Z) X. ", ", ", "and ", "(a (b "])
def test_odd_captions_take_little_time(unit):
    caption = f"(A) Moss {unit * (LONGEST_CAPTION // len(unit) - 30)} (B) Rye."
    start = time.process_time()
    split_caption(caption, [(0, 10**12)])
    assert split_caption(caption * 100) == {} and time.process_time() - start < 3


def test_a_classifier_reads_the_subcaption_unless_another_column_is_chosen(tmp_path):
    (path := tmp_path / "a.csv").write_text("caption,subcaption,notes\n(A) CT. (B) MRI.,MRI.,x\n(A) CT. (B) MRI.,,y\n")
    assert [figure.text("caption") for figure in read_figures(path)] == ["MRI.", "(A) CT. (B) MRI."]
    assert [figure.text("caption") for figure in read_figures(path, options=TableOptions(caption="notes"))] == [
        "x",
        "y",
    ]


def test_letters_behind_colons_belong_to_the_words_before_them():
    found = split_caption("The jaw. Front view: A, inner view: B, side view: C, top view: D, seen by daylight.")
    assert "inner" in found["B"] and "side" not in found["B"]
