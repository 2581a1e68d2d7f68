import numpy as np
import pytest
import torch
from sklearn.svm import SVC
from support import clusters

from figcls.errors import FigclsError
from figcls.learners.svm import MOST_FIGURES, SVM, LinearSVM, gram_rows, refuse_past_limit


@pytest.mark.parametrize("classes", [2, 3, 12])
def test_labels_equal_scikit_learns(classes):
    X, y, _ = clusters(rows=1500, classes=classes, spread=4)  # overlapping, so that votes tie
    X /= 4
    ours = SVM(cost=2)
    ours.fit(X[:300], y[:300])
    theirs = SVC(C=2, gamma="auto").fit(X[:300].double(), y[:300])
    assert ours(X[300:]).argmax(1).tolist() == theirs.predict(X[300:].double()).tolist()


def test_a_score_is_positive_only_for_the_winner():
    X, y, _ = clusters(classes=5)
    machine = SVM()
    machine.fit(X, y)
    assert ((machine(X) > 0).sum(1) <= 1).all()
    assert (machine(X)[range(len(y)), y] > 0).float().mean() > 0.9


def test_linear_machines_are_one_against_all():
    X, y, _ = clusters(spread=3)
    ours = LinearSVM(cost=6)
    ours.fit(X, y)
    theirs = [SVC(C=1, kernel="linear").fit(X, y == label).decision_function(X) for label in range(3)]
    np.testing.assert_allclose(ours(X), np.stack(theirs, 1), atol=0.02)


def test_rows_of_one_gram_matrix_serve_any_subset():
    X, y, _ = clusters(spread=3)
    train, rows = torch.arange(90) % 4 > 0, gram_rows(X)
    plain, shared = LinearSVM(), LinearSVM(precomputed=True)
    plain.fit(X[train], y[train])
    shared.fit(rows[train], y[train])
    torch.testing.assert_close(shared(rows[~train]), plain(X[~train]), atol=1e-3, rtol=0)


def test_too_many_figures_are_pointed_to_auto():
    refuse_past_limit(MOST_FIGURES)
    with pytest.raises(FigclsError, match="experiment=auto"):
        refuse_past_limit(MOST_FIGURES + 1)


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("classes", [2, 5])
def test_probabilities_are_libsvms(classes):
    if "probability" not in SVC().get_params():
        pytest.skip("this scikit-learn no longer gives LibSVM's probabilities")
    X, y, _ = clusters(rows=900, classes=classes, spread=2.5)
    machine = SVM(probability=True)
    machine.fit(X[:600], y[:600])
    theirs = SVC(C=2, gamma="auto", probability=True, random_state=0).fit(X[:600], y[:600]).predict_proba(X[600:])
    ours = machine(X[600:]).exp()
    assert (ours - torch.tensor(theirs)).abs().mean() < 0.015  # the two draw their inner folds differently
    assert (ours.argsort(1)[:, -3:] == torch.tensor(theirs).argsort(1)[:, -3:]).float().mean() > 0.85
