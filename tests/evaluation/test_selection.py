import pytest
import torch
from support import clusters

from figcls.evaluation import analysis, selection
from figcls.evaluation.cross_validation import CrossValidation, accuracy
from figcls.learners import svm


def study(head="svm", **blocks):
    X, y, groups = clusters(spread=3)
    blocks = {"signal": X, **blocks}
    spec = {"kind": "fusion", "blocks": {name: [{"kind": "standardise"}] for name in blocks}, "head": {"kind": head}}
    return CrossValidation(spec, ["a", "b", "c"], blocks, y, groups, seed=0)


def test_bootstraps_draw_whole_groups_and_score_the_rest():
    groups = torch.arange(90) // 3
    trials = selection.bootstraps(torch.arange(90), groups, seed=0)
    assert len(trials) == 8 and len({tuple(test.tolist()) for _, test in trials}) == 8
    for train, test in trials:
        copies = train.bincount(minlength=90).view(30, 3)
        assert len(train) == 90 and (copies == copies[:, :1]).all() and copies.max() > 1
        assert torch.equal(test, (copies.flatten() == 0).nonzero()[:, 0])


def test_equation_1_weights_the_users_validation_set():
    trial, validation = study(), torch.arange(90) >= 72
    trial.blocks["signal"] = clusters(spread=0.1)[0]
    trial.y[validation] = (trial.y[validation] + 1) % 3  # all wrong there, and nowhere else
    errors = {row["estimate"]: row["error"] for row in selection.selection_error(trial, validation).rows}
    assert errors == pytest.approx({"validation": 1, "bootstrap": 0, "combined": 0.368})


def test_ablation_finds_the_block_that_matters():
    trial = study(noise=torch.randn(90, 3, generator=torch.Generator().manual_seed(0)))
    best, worst = analysis.ablation(trial, 3, accuracy(trial.cross_validate(3), trial.y)).rows
    assert (best["block"], worst["block"]) == ("signal", "noise")
    assert best["gain"] > 0.2 > worst["gain"]


@pytest.mark.parametrize(("unit", "fits"), [("sample", 90), ("group", 30)])
def test_leave_one_out_makes_one_gram_matrix(unit, fits, monkeypatch):
    grams, solved = [], []
    solve = svm._solve
    monkeypatch.setattr(selection, "gram_rows", lambda X: grams.append(X) or svm.gram_rows(X))
    monkeypatch.setattr(svm, "_solve", lambda kernel, y, cost: solved.append(len(y)) or solve(kernel, y, cost))
    trial = study("linear_svm")
    (row,) = selection.leave_one_out(trial, unit).rows
    assert len(grams) == 1 and solved == [90 - 90 // fits] * 3 * fits
    folds = trial.groups if unit == "group" else torch.arange(90)
    assert row["accuracy"] == pytest.approx(accuracy(trial.cross_validate(folds), trial.y), abs=0.03)
