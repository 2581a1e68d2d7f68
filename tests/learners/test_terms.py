import math

import numpy as np
import pytest
import torch
from sklearn.metrics import mutual_info_score

from figcls.learners.terms import BM25, InformationGain, TfIdf, information_gain

LAYOUTS = pytest.mark.parametrize("layout", [torch.Tensor.to_dense, torch.Tensor.to_sparse])


def counts_and_labels():
    generator = torch.Generator().manual_seed(0)
    y = torch.arange(120) % 3
    rates = torch.rand(3, 40, generator=generator)
    return torch.poisson(rates[y], generator), y


@LAYOUTS
def test_gain_is_the_mutual_information_of_presence_in_nats(layout):
    X, y = counts_and_labels()
    expected = [mutual_info_score(y, column > 0) for column in X.T]
    np.testing.assert_allclose(information_gain(layout(X), y), expected, atol=1e-9)


@LAYOUTS
def test_selection_by_rank_by_threshold_and_its_floor(layout):
    X, y = counts_and_labels()
    gain = information_gain(X, y)
    for settings, count in [
        ({"top": 5}, 5),
        ({"threshold": 0.05}, int((gain >= 0.05).sum())),
        ({"threshold": 9, "at_least": 7}, 7),
    ]:
        selection = InformationGain(**settings)
        selection.fit(layout(X), y)
        assert torch.equal(selection(layout(X)), X[:, gain.argsort(descending=True)[:count]])


@LAYOUTS
def test_bm25_is_equation_2(layout):
    X = torch.tensor([[2.0, 1, 0], [0, 5, 0], [0, 0, 0], [0, 4, 0]])
    weights = BM25()
    weights.fit(layout(X), torch.zeros(4))
    result = weights(layout(torch.tensor([[2.0, 1, 3], [0, 0, 0]])))
    damping = 1.25 * (0.25 + 0.75 * 6 / 3)
    first = [math.log(4 / 1 + 1) * 2 * 2.25 / (2 + damping), math.log(4 / 3 + 1) * 2.25 / (1 + damping), 0]
    torch.testing.assert_close(result, torch.tensor([first, [0, 0, 0]]))


def test_tfidf_gives_unit_rows_and_drops_a_single_groups_terms():
    X = torch.tensor([[1.0, 3, 1], [1, 3, 1], [0, 1, 2], [0, 0, 0]]).to_sparse()
    weights = TfIdf()
    weights.fit(X, torch.zeros(4), torch.tensor([7, 7, 8, 9]))
    result = weights(X).to_dense()
    assert not result[:, 0].any()
    torch.testing.assert_close(result.norm(dim=1), torch.tensor([1.0, 1, 1, 0]))
    assert result[0, 1] / result[0, 2] == pytest.approx(1 + math.log(3))
