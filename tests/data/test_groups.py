from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from figcls.data.figure import Figure
from figcls.data.groups import find_groups, related
from figcls.data.splits import assign_splits, folds
from figcls.errors import FigclsError

LONG = "A caption that is long enough for two figures never to share it by mere chance, number "
PATIENTS = [(["CT", "MR"][patient % 2], f"p{patient}") for patient in range(8) for _ in range(3)]


def figures_of(**fields):
    """Eight patients of three figures each. Each field is a function of the label and the patient."""
    return [
        Figure(str(row), label=pair[0], **{name: make(*pair) for name, make in fields.items()})
        for row, pair in enumerate(PATIENTS)
    ]


def grouped(figures, setting="auto"):
    return find_groups(figures, [None] * len(figures), setting)


def shape(keys):
    return [keys.index(key) for key in keys]


BY_PATIENT = shape([patient for _, patient in PATIENTS])
SHOWN_BY = {
    "the column group": {"group": lambda _, patient: patient},
    "folder": {"folders": lambda label, patient: ("train", label, patient, "series")},
    "shared full text": {"fulltext": lambda _, patient: f"The case of {patient}"},
    "shared caption": {"caption": lambda _, patient: LONG + patient},
} | {
    f"the column {name}": {"columns": lambda _, patient, name=name: {name: patient}}
    for name in ("patient_id", "PatientID", "Subject", "case no.", "StudyInstanceUID", "article", "DOI", "pmcid")
}


@pytest.mark.parametrize("source", SHOWN_BY)
def test_whatever_shows_a_group_makes_one_and_is_named(source):
    grouping = grouped(figures_of(**SHOWN_BY[source]))
    assert shape(grouping.keys()) == BY_PATIENT
    assert grouping.describe() == f"Grouped by {source}: 24 figures in 8 groups."
    assert len(set(grouped(figures_of(**SHOWN_BY[source]), "none").keys())) == 24


@pytest.mark.parametrize(
    "folders",
    [
        lambda label, patient: (label, "images", patient),
        lambda label, patient: ("home", "data", f"all {label} scans", patient),
        lambda label, patient: (patient, label.lower()),
        lambda label, patient: (label, f"site{int(patient[1]) // 4}", patient),
    ],
)
def test_the_first_folder_that_leaves_enough_groups_counts(folders):
    assert shape(grouped(figures_of(folders=folders)).keys()) == BY_PATIENT


def test_class_folders_under_other_names_are_no_groups():
    figures = figures_of(folders=lambda label, _: (f"{label} scans",))
    figures += [Figure(f"o{row}", label="other", folders=(f"kind{row % 9}",)) for row in range(40)]
    assert len(set(grouped(figures).keys())) == 24 + 9


@pytest.mark.parametrize(
    ("source", "fields"),
    [
        ("folder", {"folders": lambda label, patient: (label, str(int(patient[1]) // 4))}),
        ("the column subject", {"columns": lambda label, _: {"subject": "medicine"}}),
        ("shared full text", {"fulltext": lambda label, _: "Not available"}),
    ],
)
def test_what_would_leave_too_few_groups_is_not_used_and_the_run_says_so(source, fields, caplog):
    assert len(set(grouped(figures_of(**fields)).assign())) == 24
    assert f"Not grouped by {source}" in caplog.text


def test_short_captions_and_unknown_patients_link_nothing():
    figures = figures_of(caption=lambda _, patient: f"Axial CT {patient}", columns=lambda *_: {"patient": "n/a"})
    assert grouped(figures).describe().startswith("Grouped by nothing")


def test_text_files_link_by_their_content(tmp_path):
    for row, (_, patient) in enumerate(PATIENTS):
        (tmp_path / f"{row}.txt").write_text(patient)
    figures = [replace(figure, fulltext_file=tmp_path / f"{figure.id}.txt") for figure in figures_of()]
    assert shape(grouped(figures).keys()) == BY_PATIENT


def test_a_named_column_is_the_only_one():
    figures = figures_of(group=lambda label, _: label, columns=lambda _, patient: {"Mouse": patient})
    assert shape(grouped(figures, "mouse").keys()) == BY_PATIENT
    with pytest.raises(FigclsError, match="no column 'rat'"):
        grouped(figures, "rat")


def test_keys_join_groups_and_copies_in_a_chain():
    links = [("p3", "x"), ("p2", "x"), ("p2", "y"), (None, "y"), ("p1", None), (None, "z"), (None, "z"), (None, None)]
    figures, prints = [Figure(str(i), group=group) for i, (group, _) in enumerate(links)], [p for _, p in links]
    keys = find_groups(figures, prints).keys()
    assert shape(keys) == [0, 0, 0, 0, 4, 5, 5, 7] and keys[0] == "group:p2"
    assert find_groups(figures[::-1], prints[::-1]).keys() == keys[::-1]
    assert len(set(find_groups([Figure("a", group="1"), Figure("b")], [None, "1"]).keys())) == 2


@pytest.mark.parametrize("source", SHOWN_BY)
def test_one_trained_patient_is_recognised_alone(source):
    figures = figures_of(**SHOWN_BY[source])
    assert related(grouped(figures[:19]), figures[19:], [None] * 5) == [True] * 2 + [False] * 3


def test_a_very_rare_class_is_all_trained_on():
    figures = [Figure(str(row), label="rare" if row < 2 else "common") for row in range(200)]
    for seed in range(20):
        splits = assign_splits(figures, [figure.id for figure in figures], seed=seed)
        assert splits[:2] == ["train", "train"] and Counter(splits)["test"] > 20


NAMES = st.none() | st.sampled_from("uvwxyz0123456789")
FIGURES = st.lists(st.tuples(st.sampled_from("abc"), NAMES, NAMES, NAMES, NAMES), min_size=1, max_size=40)


@settings(max_examples=150)
@given(FIGURES, st.integers(0, 99))
def test_no_link_in_use_crosses_a_split_or_a_fold_whatever_the_order(rows, seed):
    figures = [
        Figure(str(row), label=label, group=group, folders=(label, folder or "."), columns={"case": case or ""})
        for row, (label, group, folder, case, _) in enumerate(rows)
    ]
    copies, labels = [row[-1] for row in rows], [row[0] for row in rows]
    grouping = find_groups(figures, copies)
    keys = grouping.keys()
    splits = assign_splits(figures, keys, 0.3, seed)
    places = list(zip(splits, folds(labels, keys, 3, seed), strict=True))
    for links in ([figure.group for figure in figures], copies, *grouping.used.values()):
        assert len({pair for pair in zip(links, places, strict=True) if pair[0]}) == len(set(links) - {None})
    assert {label for label, split in zip(labels, splits, strict=True) if split == "train"} == set(labels)
    assert find_groups(figures[::-1], copies[::-1]).keys() == keys[::-1]
