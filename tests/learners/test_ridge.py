import numpy as np
import pytest
import torch
import torch.nn.functional as F
from sklearn.kernel_ridge import KernelRidge as Reference
from support import clusters

from figcls.errors import FigclsError
from figcls.learners.kernel_ridge import KernelRidge
from figcls.learners.ridge import RIDGES, PseudoInverse, left_out_loss
from figcls.registry import learners


def with_bias(X):
    return np.c_[X.double().numpy(), np.ones(len(X))]


@pytest.mark.parametrize("width", [6, 89, 200])
def test_no_ridge_is_the_papers_rule(width):
    X, y, _ = clusters(width=width)
    X[:, 1] = X[:, 0]  # Equation 3 as written has no answer here
    head = PseudoInverse(ridge=0)
    head.fit(X, y)
    np.testing.assert_allclose(head.weights, np.linalg.pinv(with_bias(X), 1e-10) @ np.eye(3)[y], atol=1e-7)


@pytest.mark.parametrize("width", [6, 200])
def test_a_given_ridge_solves_the_normal_equations(width):
    X, y, _ = clusters(width=width)
    head, A = PseudoInverse(ridge=3.0), with_bias(X)
    head.fit(X, y)
    np.testing.assert_allclose(
        head.weights, np.linalg.solve(A.T @ A + 3 * np.eye(width + 1), A.T @ np.eye(3)[y]), atol=1e-8
    )


@pytest.mark.parametrize("width", [4, 120])
def test_the_chosen_ridge_is_the_best_when_groups_are_really_left_out(width):
    X, y, groups = clusters(width=width, spread=4)
    groups[:30], groups[80:] = 0, torch.arange(100, 110)  # one group past the rank, and some single rows

    def left_out(ridge):
        scores = torch.zeros(len(y), 3)
        for group in groups.unique():
            head = PseudoInverse(ridge)
            head.fit(X[groups != group], y[groups != group])
            scores[groups == group] = head(X[groups == group])
        return scores

    candidates = [left_out(ridge * float(X.var(0, correction=0).sum())) for ridge in RIDGES]
    head = PseudoInverse()
    head.fit(X, y, groups)
    best = min(candidates, key=lambda scores: left_out_loss(scores, y))
    torch.testing.assert_close(head.held_out, best, atol=1e-4, rtol=0)


def test_the_ridge_prevents_the_collapse_at_as_many_features_as_figures():
    X, y, _ = clusters(rows=600, width=100, spread=6)
    accuracies = {}
    for ridge in (0, "auto"):
        head = PseudoInverse(ridge)
        head.fit(X[:102], y[:102])
        accuracies[ridge] = (head(X[102:]).argmax(1) == y[102:]).float().mean()
    assert accuracies["auto"] > 0.9 > 0.75 > accuracies[0]


@pytest.mark.parametrize("ridge", [-1, "loo"])
def test_a_wrong_ridge_is_refused(ridge):
    with pytest.raises(FigclsError, match="ridge must be"):
        learners.build({"kind": "pseudo_inverse", "ridge": ridge})


def test_kernel_ridge_with_all_landmarks_is_the_exact_solution():
    X, y, groups = clusters(rows=150, spread=2)
    head = KernelRidge(sharpness=0.3)
    head.fit(X[:90], y[:90], groups[:90])
    kernel = (-0.05 * torch.cdist(X, X[:90]).square()).exp().double().numpy()
    spread = 1 - kernel[:90].mean()
    exact = [
        Reference(alpha=ridge * spread, kernel="precomputed")
        .fit(kernel[:90] + 1, np.eye(3)[y[:90]])
        .predict(kernel[90:] + 1)
        for ridge in RIDGES
    ]
    assert min(np.abs(head(X[90:]).numpy() - scores).max() for scores in exact) < 5e-3


def test_kernel_ridge_keeps_few_landmarks_and_covers_a_rare_class():
    X, y, groups = clusters(rows=3000, spread=0.5)
    X[:9], y[:9] = X[:9] * 0.1 + 8, 3
    head = KernelRidge(landmarks=60)
    head.fit(X, y, groups)
    assert head.points.shape == (60, 6)
    assert (head(X).argmax(1) == y).float().mean() > 0.99
    assert (head(X[:9]).argmax(1) == 3).all()


def test_kernel_ridge_on_sparse_rows_is_linear_and_keeps_no_text():
    X, y, groups = clusters()
    X = F.normalize(X.relu()).repeat(2, 1)  # every row twice
    head = KernelRidge()
    head.fit(X.to_sparse(), y.repeat(2), groups.repeat(2))
    assert head.points.numel() == 0
    assert (head(X.to_sparse()).argmax(1) == y.repeat(2)).float().mean() > 0.9
