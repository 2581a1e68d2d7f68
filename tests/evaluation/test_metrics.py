import json

import numpy as np
import pytest
import torch
from answers import answers, noisy
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

from figcls.evaluation.bootstrap import accuracy_interval, difference_interval
from figcls.evaluation.metrics import Outcomes, measure, precision_recall


@given(st.lists(st.tuples(st.sampled_from("abcz"), st.sampled_from([*"abcd", None])), min_size=1, max_size=40))
def test_scores_equal_scikit_learns_with_unknown_labels_and_unreadable_figures(pairs):
    labels, predicted = zip(*pairs, strict=True)
    found = measure(answers(labels, predicted, classes="edcba"))
    present = sorted({*labels, *predicted} - {None})
    predicted = [name or "none" for name in predicted]
    expected = reference.precision_recall_fscore_support(labels, predicted, labels=present, zero_division=0)
    assert found["accuracy"] == pytest.approx(reference.accuracy_score(labels, predicted))
    assert found["macro_f1"] == pytest.approx(expected[2].mean())
    assert sorted(found["per_class"]) == present
    for key, values in zip(("precision", "recall", "f1", "support"), expected, strict=True):
        assert [found["per_class"][name][key] for name in present] == pytest.approx(values)
    json.dumps(found, allow_nan=False)


def test_an_unreadable_figure_is_wrong_and_an_unlabelled_one_is_not_scored():
    predictions = answers(["a", "a", "b", None, ""], ["a", None, "b", "a", None])
    predictions.unfamiliar = torch.tensor([True, False, False, True, False])
    found = measure(predictions)
    assert [found[key] for key in ("n", "errors", "unlabelled", "unfamiliar")] == [3, 1, 2, 2]
    assert found["accuracy"] == 2 / 3
    assert Outcomes.of(predictions).confusion().tolist() == [[1, 0, 1], [0, 1, 0]]


@pytest.mark.parametrize("labels", [[], [None, None]])
def test_without_labels_there_is_no_score(labels):
    found = measure(answers(labels, ["a"] * len(labels), classes="ab"))
    assert (found["n"], found["accuracy"], found["per_class"]) == (0, None, {})
    assert "unfamiliar" not in found


def test_calibration_error_is_the_weighted_gap_between_confidence_and_accuracy():
    found = measure(answers("a" * 9, [*"aaab", *"aaaa", None], [0.95] * 4 + [0.7] * 4 + [0]))
    assert found["calibration_error"] == pytest.approx((0.2 + 0.3) / 2)
    assert measure(answers("ab", [None, None]))["calibration_error"] is None


def test_average_precision_equals_scikit_learns():
    predictions = noisy("abc", 200, skill=1.0)
    labelled = [figure.label == "b" for figure in predictions.figures]
    expected = reference.average_precision_score(labelled, predictions.probabilities[:, 1])
    assert precision_recall(Outcomes.of(predictions), "b")[2] == pytest.approx(expected, abs=1e-5)


def test_the_interval_equals_a_plain_bootstrap_over_groups():
    random = np.random.default_rng(1)
    sizes = random.integers(1, 9, 150)
    right = random.binomial(sizes, random.beta(1, 0.4, 150))
    correct = np.concatenate([np.arange(size) < count for size, count in zip(sizes, right, strict=True)])
    drawn = random.integers(0, 150, (10_000, 150))
    expected = np.quantile(right[drawn].sum(1) / sizes[drawn].sum(1), [0.025, 0.975])
    groups = np.arange(150).repeat(sizes).astype(str)
    assert accuracy_interval(correct, groups.tolist()) == pytest.approx(expected, abs=0.004)
    order = random.permutation(len(correct))
    assert accuracy_interval(correct[order], groups[order].tolist()) == accuracy_interval(correct, groups.tolist())


def test_copies_within_a_group_do_not_narrow_the_interval():
    labels, predicted = "a" * 100, "a" * 80 + "b" * 20
    once = measure(answers(labels, predicted))["accuracy_interval"]
    copied = measure(answers(labels * 5, predicted * 5, groups=[str(row) for row in range(100)] * 5))
    assert copied["accuracy_interval"] == pytest.approx(once)
    assert measure(answers(labels * 5, predicted * 5))["accuracy_interval"][0] > once[0] + 0.03


def test_no_run_is_certain():
    flawless, one_wrong = (accuracy_interval(np.arange(100) >= wrong, [None] * 100) for wrong in (0, 1))
    assert flawless == pytest.approx((0.9638, 1), abs=1e-4)  # Clopper-Pearson for 100 of 100
    assert one_wrong[0] < flawless[0]
    assert accuracy_interval(np.zeros(100, bool), [None] * 100) == pytest.approx((0, 0.0362), abs=1e-4)
    low, high = accuracy_interval(np.arange(100) < 80, ["one patient"] * 100)
    assert high - low > 0.9


def test_pairing_finds_a_gap_that_the_separate_intervals_hide():
    better, worse, groups = np.arange(400) < 300, np.arange(400) < 290, [None] * 400
    assert accuracy_interval(worse, groups)[1] > accuracy_interval(better, groups)[0]
    low, high = difference_interval(worse, better, groups)
    assert low < -0.025 < high < 0
    low, high = difference_interval(worse, better, ["one patient"] * 400)
    assert low < 0 < high
