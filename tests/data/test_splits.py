from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from figcls.data.figure import Figure
from figcls.data.splits import assign_splits, folds, hold_out
from figcls.errors import FigclsError

SMALL = st.lists(st.tuples(st.sampled_from("abcde"), st.sampled_from("0123456789")), min_size=1, max_size=25)


def figures_of(labels, splits=None):
    splits = splits or [None] * len(labels)
    return [Figure(f"f{i}", label=label, split=splits[i]) for i, label in enumerate(labels)]


def sample(count):
    return figures_of(["abcd"[i % 4] for i in range(count)]), [f"k{i // 2}" for i in range(count)]


def test_shares_and_seeds():
    figures, keys = sample(4000)
    splits = assign_splits(figures, keys, 0.2)
    assert Counter(splits) == pytest.approx({"train": 3200, "test": 800}, abs=120)
    assert assign_splits(figures, keys, 0.2, seed=1) != splits
    assert assign_splits(figures_of("abab"), "kkll") == ["train"] * 4
    assert set(assign_splits(figures, keys, 0)) == {"train"}


def test_a_split_stays_when_labels_are_corrected_or_figures_added():
    figures, keys = sample(400)
    before = assign_splits(figures[:300], keys[:300])
    for figure in figures[::7]:
        figure.label = "a"
    assert assign_splits(figures, keys)[:300] == before


@given(SMALL, st.integers(0, 99))
def test_no_key_is_parted_and_every_class_trains(pairs, seed):
    labels, keys = zip(*pairs, strict=True)
    splits = assign_splits(figures_of(labels), keys, 0.4, seed)
    assert len(set(zip(keys, splits, strict=True))) == len(set(keys))
    assert {label for label, split in zip(labels, splits, strict=True) if split == "train"} == set(labels)
    assert assign_splits(figures_of(labels[::-1]), keys[::-1], 0.4, seed) == splits[::-1]


@pytest.mark.parametrize("seed", range(8))
def test_small_classes_are_covered(seed):
    splits = assign_splits(figures_of("aabbc"), "vwxyz", seed=seed)
    assert (sorted(splits[:2]), sorted(splits[2:4]), splits[4]) == (["test", "train"], ["test", "train"], "train")


def test_the_users_splits_are_kept(caplog):
    keys = ["k0", "k0", *(f"k{i}" for i in range(2, 40))]
    assert assign_splits(figures_of("a" * 40, ["test", *[None] * 39]), keys) == ["test"] * 2 + ["train"] * 38
    assert set(assign_splits(figures_of("a" * 40, ["train"] * 40), keys)) == {"train"}
    splits = assign_splits(figures_of("a" * 40, ["train"] * 20 + [None] * 20), keys)
    assert (set(splits[:20]), set(splits[20:])) == ({"train"}, {"train", "test"})
    assert not caplog.messages
    assert assign_splits(figures_of("aaa", ["train", "test", None]), "kkk") == ["train", "test", "train"]
    assert "parts 1 group" in caplog.text
    assert "f0 (train) and f1 (test)" in caplog.text


def test_validation_is_drawn_apart_from_the_test_split_of_the_same_seed():
    figures, keys = sample(2000)
    train = np.array(assign_splits(figures, keys)) == "train"
    held = hold_out((np.arange(2000) % 4)[train], np.array(keys)[train], 0.2, seed=0)
    assert held.mean() == pytest.approx(0.2, abs=0.04)
    assert (held[::2] == held[1::2]).all()


def test_folds_are_stratified_and_seeded():
    labels, keys = np.repeat([0, 1, 2], [100, 20, 5]), np.arange(125)
    assigned = folds(labels, keys, 5, seed=0)
    assert [np.bincount(assigned[labels == c]).tolist() for c in range(3)] == [[20] * 5, [4] * 5, [1] * 5]
    assert (folds(labels, keys, 5, seed=1) != assigned).any()


@given(SMALL, st.integers(2, 12))
def test_folds_keep_keys_whole_and_none_is_empty(pairs, k):
    labels, keys = zip(*pairs, strict=True)
    assigned = folds(labels, keys, k, seed=0)
    assert len(set(zip(keys, assigned, strict=True))) == len(set(keys))
    assert set(assigned) == set(range(min(k, len(set(keys)))))
    assert (folds(labels[::-1], keys[::-1], k, seed=0) == assigned[::-1]).all()


def test_impossible_settings():
    with pytest.raises(FigclsError, match="between 0 and 1"):
        assign_splits([], [], 20)
    with pytest.raises(FigclsError, match="between 0 and 1"):
        hold_out("a", "k", 1, 0)
    with pytest.raises(FigclsError, match="at least 2 folds"):
        folds("a", "k", 1, 0)
