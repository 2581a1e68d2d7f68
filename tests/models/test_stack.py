import pytest
import torch
import torch.nn.functional as F
from support import clusters

from figcls.features.feature_set import take
from figcls.models import recipe
from figcls.models.classifiers.base import fitted
from figcls.models.novelty import Novelty

CLASSES = ["a", "b", "c"]
TRAIN, TEST = torch.arange(300), torch.arange(300, 900)
SPEC = {
    "kind": "stack",
    "optional": ["text"],
    "members": {
        name: {"kind": "fusion", "blocks": {name: [{"kind": step}]}, "head": {"kind": "kernel_ridge"}}
        for name, step in [("image", "standardise"), ("noise", "standardise"), ("text", "tfidf")]
    },
}


def problem(has_text):
    """Images that are often unclear, a block of noise, and texts that mostly name the class."""
    X, y, groups = clusters(rows=900, spread=3.5)
    generator = torch.Generator().manual_seed(1)
    text = torch.poisson(0.1 + 2.5 * F.one_hot(y, 12), generator) + F.one_hot(torch.tensor(11), 12)
    blocks = {
        "image": X,
        "noise": torch.randn(900, 6, generator=generator),
        "text": (text * has_text(y)[:, None]).to_sparse(),
    }
    return blocks, y, groups


def fit(spec, blocks, y, groups):
    return fitted(spec, CLASSES, take(blocks, TRAIN), y[TRAIN], groups[TRAIN])


def accuracy(classifier, blocks, y):
    return (classifier(take(blocks, TEST)).argmax(1) == y[TEST]).float().mean()


def test_text_helps_and_noise_gets_no_say():
    blocks, y, groups = problem(lambda y: y >= 0)
    stack = fit(SPEC, blocks, y, groups)
    image_only = fit(recipe.without(SPEC, ["text", "noise"]), blocks, y, groups)
    assert accuracy(stack, blocks, y) > accuracy(image_only, blocks, y) + 0.1
    assert abs((stack.held_out.argmax(1) == y[TRAIN]).float().mean() - accuracy(stack, blocks, y)) < 0.04


def test_without_its_text_a_model_is_the_image_only_model():
    blocks, y, groups = problem(lambda y: y < 2)
    silent = problem(lambda y: y < 0)[0]
    image_only = fit(recipe.without(SPEC, ["text"]), blocks, y, groups)
    torch.testing.assert_close(fit(SPEC, blocks, y, groups)(silent), image_only(silent), atol=1e-2, rtol=0)


def test_having_text_is_no_evidence_for_the_classes_that_had_it():
    stack = fit(SPEC, *problem(lambda y: y < 2))
    with_text, silent = (stack(problem(has)[0]).exp() for has in (lambda y: y >= 0, lambda y: y < 0))
    torch.testing.assert_close(with_text[:, 2], silent[:, 2])
    assert not torch.allclose(with_text[:, 0], silent[:, 0], atol=0.1)


def test_text_alone_gives_the_commonest_class_to_a_figure_without_any():
    blocks, y, groups = problem(lambda y: y >= 0)
    y[:60] = 1
    stack = fit(recipe.without(SPEC, ["image", "noise"]), blocks, y, groups)
    probabilities = stack(take(problem(lambda y: y < 0)[0], TEST[:1])).exp()
    torch.testing.assert_close(probabilities[0], y[TRAIN].bincount() / 300, atol=0.01, rtol=0)


@pytest.mark.parametrize("strays", [0, 1])
def test_classes_that_each_come_from_one_article_are_still_learned(strays):
    X, y, _ = clusters(spread=0.7)
    groups = torch.where(torch.arange(90) % 30 < 3 * strays, (y + 1) % 3, y)[:30]
    stack = fitted(recipe.without(SPEC, ["text", "noise"]), CLASSES, {"image": X[:30]}, y[:30], groups)
    assert (stack({"image": X[30:]}).argmax(1) == y[30:]).float().mean() > 0.95


def test_novelty_flags_strangers_and_its_limit_ignores_a_groups_own_copies():
    X, _, groups = clusters(rows=900, width=30)
    novelty = Novelty("a")
    novelty.fit(X[:300].repeat(4, 1), groups[:300].repeat(4))
    assert novelty({"a": X[300:]}).float().mean() < 0.08
    assert novelty({"a": clusters(width=30, seed=5)[0]}).all()


def member(name, step="standardise"):
    return {"kind": "fusion", "blocks": {name: [{"kind": step}]}, "head": {"kind": "kernel_ridge"}}


def test_a_cascade_asks_its_second_members_only_about_doubtful_figures():
    blocks, y, groups = problem(lambda y: y < 0)
    blocks = {"image": blocks["image"], "costly": clusters(rows=900, spread=1.5, seed=1)[0]}
    spec = {"kind": "stack", "second": ["costly"], "sure": 0.8, "members": {name: member(name) for name in blocks}}
    stack = fit(spec, blocks, y, groups)
    first, both = stack({"image": blocks["image"]}), stack(blocks)
    unsure = stack.unsure(first)
    assert stack.second_blocks == {"costly"} and 0.1 < unsure.float().mean() < 0.9
    assert torch.equal(unsure, (first != both).any(1))
    assert accuracy(stack, blocks, y) > accuracy(stack, {"image": blocks["image"]}, y) + 0.1
    alone = fit(recipe.without(spec, ["costly"]), blocks, y, groups)
    torch.testing.assert_close(first, alone(blocks), atol=1e-2, rtol=0)


def test_a_caption_of_many_panels_does_not_outvote_a_picture():
    blocks, y, groups = problem(lambda y: y >= 0)
    blocks["others"] = torch.zeros(900, 1)
    stack = fit(SPEC | {"shared_by": "others"}, blocks, y, groups)
    misleading = blocks | {"text": F.one_hot(torch.zeros(900).long(), 12).float().to_sparse()}  # all name class 0
    neighbours = (y != 0) & (stack(problem(lambda y: y < 0)[0] | {"others": blocks["others"]}).exp()[:, 0] < 0.2)
    turned = [(stack(misleading | {"others": torch.full((900, 1), n)}).argmax(1) == 0)[neighbours] for n in (0.0, 5.0)]
    assert turned[0].float().mean() > 0.5 and turned[1].float().mean() < 0.1


def test_drawn_examples_teach_a_class_without_making_it_common():
    X, y, groups = clusters(rows=900, spread=1.5)
    drawn = torch.where(y == 2, -1, groups)
    stack, plain = (fit(recipe.without(SPEC, ["text", "noise"]), {"image": X}, y, own) for own in (drawn, groups))
    assert (stack({"image": X[TEST]}).argmax(1) == 2)[y[TEST] == 2].float().mean() > 0.5
    assert stack.biases.softmax(1)[0, 2] < 0.05 < 0.2 < plain.biases.softmax(1)[0, 2]
