import numpy as np
import pytest
import torch
from sklearn.decomposition import PCA as Reference

from figcls.learners import pca
from figcls.learners.base import Chain
from figcls.learners.nmf import NMF
from figcls.learners.scaling import Shares, Standardise


def low_rank(rows, columns, rank=5, noise=0.01):
    generator = torch.Generator().manual_seed(0)
    codes = torch.rand(rows, rank, generator=generator) * 2 ** torch.arange(rank)
    return codes @ torch.rand(rank, columns, generator=generator) ** 4 + noise * torch.rand(
        rows, columns, generator=generator
    )


@pytest.mark.parametrize(("shape", "exact_up_to"), [((80, 30), 100), ((30, 80), 100), ((80, 90), 10)])
def test_pca_equals_scikit_learns_up_to_sign(shape, exact_up_to, monkeypatch):
    monkeypatch.setattr(pca, "EXACT_UP_TO", exact_up_to)
    X, ours = low_rank(*shape), pca.PCA(4)
    ours.fit(X[5:], None)
    np.testing.assert_allclose(ours(X[:5]).abs(), abs(Reference(4).fit(X[5:]).transform(X[:5])), atol=2e-3)


def test_pca_gives_no_components_of_rounding_noise():
    reduction = pca.PCA(40)
    reduction.fit(low_rank(50, 60, noise=0), None)
    assert reduction.axes.shape == (60, 5)


@pytest.mark.parametrize("learner", [pca.PCA(3), NMF(3), Standardise(), Shares()])
@pytest.mark.parametrize("X", [torch.zeros(4, 5), torch.full((7, 5), 0.1), torch.ones(1, 5)])
def test_constant_blocks_give_finite_columns(learner, X):
    learner.fit(X, None)
    assert learner(torch.rand(3, 5)).abs().max() < 100


def test_nmf_rebuilds_new_rows_from_the_fixed_basis():
    X, reduction = low_rank(100, 40), NMF(5, penalty=0.001, iterations=200)
    reduction.fit(X[20:], None)
    codes = reduction(X[:20])
    assert (codes >= 0).all() and (reduction.basis >= 0).all()
    assert (codes @ reduction.basis - X[:20]).norm() < 0.06 * X[:20].norm()
    torch.testing.assert_close(reduction(X[:1]), codes[:1], atol=1e-3, rtol=0)


def test_nmf_codes_solve_the_penalised_least_squares():
    X, reduction = low_rank(60, 20), NMF(3, penalty=0.1)
    reduction.fit(X, None)
    W = reduction.basis.T.double().numpy()
    expected = np.linalg.solve(W.T @ W + 0.1 * np.eye(3), W.T @ X.T.numpy()).clip(0).T
    np.testing.assert_allclose(reduction(X), expected, atol=1e-3)


def test_nmf_range_scales_a_signed_block_on_its_training_data():
    X = low_rank(60, 20)
    scaled = (X - X.amin(0)) / (X.amax(0) - X.amin(0))
    signed, plain = NMF(3), NMF(3)
    signed.fit(3 * X - 10, None)
    plain.fit(scaled, None)
    torch.testing.assert_close(signed(3 * X - 10), plain(scaled), atol=1e-2, rtol=0)


def test_only_reductions_see_unlabelled_rows():
    X, y = torch.tensor([[0.0], [2], [100]]), torch.tensor([0, 1, -1])
    chain = Chain([{"kind": "standardise"}, {"kind": "pca", "components": 1}])
    chain.fit(X, y, torch.arange(3))
    assert chain[0].mean.item() == 1
    assert chain[1].mean.item() == pytest.approx(chain[0](X).mean().item())
