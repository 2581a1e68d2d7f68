import pytest
import torch
from support import clusters

from figcls.errors import FigclsError
from figcls.models import recipe
from figcls.models.classifiers.base import fitted, grouped_folds, out_of_fold
from figcls.registry import classifiers

SVM = {"kind": "fusion", "blocks": {"a": [{"kind": "pca", "components": 4}]}, "head": {"kind": "svm"}}
CODES = ["DRCT", "DRMR", "GFIG", "GTAB"]


def given(*names):
    return {name: {"kind": "logits", "blocks": {name: []}} for name in names}


def test_a_class_absent_from_training_is_never_the_answer():
    X, y, groups = clusters()
    scores = fitted(SVM, CODES, {"a": X}, torch.tensor([0, 2, 3])[y], groups)({"a": X})
    assert scores[:, 1].isneginf().all()
    assert torch.equal(scores.argmax(1), torch.tensor([0, 2, 3])[y])


def test_selection_inside_the_folds_finds_nothing_in_noise():
    """Selected on all rows, 30 of 5,000 random terms would seem to tell the classes apart."""
    generator = torch.Generator().manual_seed(0)
    X, y, groups = (torch.rand(120, 5000, generator=generator) < 0.3).float(), torch.arange(120) % 2, torch.arange(120)
    spec = SVM | {"blocks": {"a": [{"kind": "information_gain", "top": 30}]}}
    scores = out_of_fold(spec, CODES[:2], {"a": X}, y, groups, grouped_folds(y, groups, 5))
    assert (scores.argmax(1) == y).float().mean() < 0.65
    assert (fitted(spec, CODES[:2], {"a": X}, y, groups)({"a": X}).argmax(1) == y).float().mean() > 0.9


def test_folds_keep_copies_in_a_group_from_teaching_each_other():
    generator = torch.Generator().manual_seed(0)
    groups = torch.arange(240) // 4
    X, y = torch.randn(60, 4, generator=generator)[groups] * 5, groups % 2
    accuracy = [
        (out_of_fold(SVM, CODES[:2], {"a": X}, y, keys, grouped_folds(y, keys, 5)).argmax(1) == y).float().mean()
        for keys in (groups, torch.arange(240))
    ]
    assert accuracy[0] < 0.7 < 0.9 < accuracy[1]


def test_the_hierarchy_routes_by_its_top_classifier_and_each_part_has_its_own_pca():
    X, y, groups = clusters(rows=240, classes=4, spread=3)
    tree = fitted({"kind": "hierarchy", "member": SVM}, CODES, {"a": X[:120]}, y[:120], groups[:120])
    new = {"a": X[120:]}
    answers = torch.stack([inside(new).argmax(1) for inside in tree.inside], 1)
    assert torch.equal(tree(new).argmax(1), answers.gather(1, tree.top(new).argmax(1, keepdim=True))[:, 0])
    torch.testing.assert_close(tree.inside[1].chains["a"][0].mean, X[:120][y[:120] >= 2].mean(0))


@pytest.mark.parametrize("branches", [{"scan": ["CT*"], "other": "01"}, {"all": ["*"]}])
def test_users_give_their_own_hierarchy(branches):
    X, y, groups = clusters(spread=0.5)
    spec = {"kind": "hierarchy", "member": SVM, "branches": branches}
    assert torch.equal(fitted(spec, ["01", "CT a", "CT b"], {"a": X}, y, groups)({"a": X}).argmax(1), y)


@pytest.mark.parametrize("branches", [None, {"scan": ["ct"]}, {"scan": ["*"], "other": ["gel"]}])
def test_a_missing_or_unclear_hierarchy_says_how_to_give_one(branches):
    with pytest.raises(FigclsError, match=r"model\.branches="):
        classifiers.build({"kind": "hierarchy", "member": SVM, "branches": branches}, classes=["ct", "gel"])


def test_the_vote_gives_five_three_and_one_and_the_first_member_settles_ties():
    vote = classifiers.build({"kind": "vote", "members": given("a", "b")}, classes=CODES)
    blocks = {"a": torch.tensor([[4.0, 3, 2, 1], [1, 3, 4, 2]]), "b": torch.tensor([[1.0, 4, 2, 3], [1, 4, 3, 2]])}
    assert vote(blocks).floor().tolist() == [[5, 8, 2, 3], [0, 8, 8, 2]]
    assert vote(blocks).argmax(1).tolist() == [1, 2]


def test_a_majority_beats_likelihood_which_only_settles_ties():
    vote = classifiers.build(
        {"kind": "vote", "members": given("a", "b", "c"), "points": [1], "ties": "likelihood"}, classes=CODES[:3]
    )
    blocks = {
        "a": torch.tensor([[0.3, 0.29, 0], [0.4, 0.1, 0.1]]),
        "b": torch.tensor([[0.3, 0.29, 0], [0.1, 0.4, 0.1]]),
        "c": torch.tensor([[0.0, 1.0, 0], [0.1, 0.1, 0.9]]),
    }
    assert vote(blocks).argmax(1).tolist() == [0, 2]


def test_late_fusion_averages_only_the_top_three():
    late = classifiers.build({"kind": "late_fusion", "members": given("a", "b")}, classes=CODES)
    scores = late({"a": torch.tensor([[0.4, 0.3, 0.2, 0.1]]), "b": torch.tensor([[0.1, 0.3, 0.6, 1.0]])})
    torch.testing.assert_close(scores.exp(), torch.tensor([[0.2, 0.225, 0.25, 0.25]]), atol=2e-3, rtol=0)


def test_blocks_are_chosen_by_name_or_family_and_empty_members_go():
    features = {"a": {"family": "x", "components": 2}, "b": {"family": "x", "steps": [{"kind": "shares"}]}, "c": {}}
    members = {"one": {"blocks": ["x"], "reduce": {"kind": "nmf"}}, "two": {"member": {"blocks": ["c"]}}}
    spec = recipe.expand({"members": members}, features)
    assert spec["members"]["one"] == {"blocks": {"a": [{"kind": "nmf", "components": 2}], "b": [{"kind": "shares"}]}}
    assert list(recipe.without(spec, ["c"])["members"]) == ["one"]
    assert recipe.without(spec, "abc") is None
    with pytest.raises(FigclsError, match="no block or family 'y'"):
        recipe.expand({"blocks": ["y"]}, features)
