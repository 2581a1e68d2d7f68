import pytest
import torch
from answers import answers, noisy

from figcls.evaluation.metrics import Outcomes
from figcls.evaluation.trust import coverage_curve, suspects, thresholds


def test_the_curve_keeps_ties_together_and_never_covers_unreadable_figures():
    curve = coverage_curve(Outcomes.of(answers("aaaaa", [*"abaa", None], [0.9, 0.8, 0.8, 0.6, 0])))
    assert curve.coverage.tolist() == pytest.approx([0.2, 0.6, 0.8])
    assert curve.accuracy.tolist() == pytest.approx([1, 2 / 3, 3 / 4])


def test_a_threshold_is_the_lowest_that_reaches_its_target():
    confidence = [0.99917] * 100 + [0.99906] * 5 + [0.7] * 20  # predictions files say 0.9992 and 0.9991
    fold = answers("a" * 125, "a" * 100 + "b" * 25, confidence)
    test = answers("aaaa", "abab", [0.9995, 0.9995, 0.99905, 0.6])
    at_95, at_99 = thresholds({"test": test, "val": test, "out_of_fold": fold})
    assert (at_95["confidence"], at_99["confidence"], at_95["chosen_on"]) == (0.99, 0.9992, "out_of_fold")
    assert at_95["out_of_fold"] == {"figures": 105, "coverage": 105 / 125, "accuracy": 100 / 105}
    assert at_99["out_of_fold"] == {"figures": 100, "coverage": 100 / 125, "accuracy": 1}
    assert at_99["test"] == {"figures": 2, "coverage": 0.5, "accuracy": 0.5}


def test_thresholds_are_never_chosen_on_test_figures():
    predictions = noisy("abc", 300)
    assert thresholds({"test": predictions}) == []
    assert {entry["chosen_on"] for entry in thresholds({"test": predictions, "val": predictions})} == {"val"}


def test_a_few_right_answers_do_not_show_99_per_cent():
    at_95, at_99 = thresholds({"val": answers("ab" * 15, "ab" * 15)})
    assert at_95["val"]["figures"] == 30
    assert at_99 == {"target": 0.99, "confidence": None, "chosen_on": "val", "least_figures": 100}


def test_nothing_is_reached_when_nothing_is_readable():
    assert [entry["confidence"] for entry in thresholds({"val": answers("ab", [None, None])})] == [None, None]


def test_flipped_labels_come_first():
    predictions = noisy("abcdef", 600, skill=3.5)
    flipped = [predictions.figures[row] for row in torch.randperm(600, generator=torch.Generator().manual_seed(1))[:30]]
    for figure in flipped:
        figure.label = "b" if figure.label == "a" else "a"
    first = {suspect.figure.id for suspect in suspects(predictions)[:30]}
    assert len(first & {figure.id for figure in flipped}) >= 26


def test_suspects_are_the_labelled_readable_figures_by_margin():
    ranked = suspects(answers(["a", "a", "a", None, "a"], ["a", "b", "b", "b", None], [0.8, 0.6, 0.9, 1, 0]))
    assert [(suspect.figure.id, suspect.predicted) for suspect in ranked] == [("f2", "b"), ("f1", "b"), ("f0", "a")]
    assert [suspect.suspicion for suspect in ranked] == pytest.approx([0.8, 0.2, -0.6])
    assert (ranked[0].confidence, ranked[0].label_probability) == pytest.approx((0.9, 0.1))
