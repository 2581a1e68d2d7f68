import copy
import logging

import pytest
import torch
from skimage import data

from figcls import features
from figcls.errors import FigclsError
from figcls.features.bovw import DenseSift, codebook, search


def crops(count, side, seed):
    photos = [torch.from_numpy(photo).permute(2, 0, 1) for photo in (data.astronaut(), data.coffee(), data.chelsea())]
    corners = torch.randint(300 - side, (count, 2), generator=torch.Generator().manual_seed(seed))
    return [photos[i % 3][:, y : y + side, x : x + side] for i, (x, y) in enumerate(corners)]


def fitted(images, **settings):
    bag = features.create("bovw", **settings)
    bag.prepare(images)
    return bag


def load(state, **settings):
    bag = features.create("bovw", **settings)
    for name, tensor in state.items():
        setattr(bag.vocabulary, name.removeprefix("vocabulary."), tensor.clone())
    bag.load_state_dict(state)
    return bag


def distances(descriptors, words):
    return torch.cdist(descriptors.double(), words.double()).square().round()


@pytest.fixture(scope="module")
def bag():
    """Large enough to search by the index."""
    return fitted(crops(36, 80, seed=0), words=1200, word_iterations=3)


@pytest.fixture(scope="module")
def unseen():
    images = torch.stack(crops(3, 96, seed=1))
    images[0, :, :, 40:] = 255
    return images


def test_exact_counts_equal_brute_force(bag, unseen):
    words = bag.vocabulary.words
    expected = [distances(rows, words).argmin(1).bincount(minlength=1200) for rows in DenseSift()(unseen)]
    counts = load(bag.state_dict(), exact=True)(unseen)
    assert counts.dtype == torch.float32
    assert torch.equal(counts, torch.stack(expected).float())
    assert counts[0, 0] > 100


def test_a_gpus_bfloat16_factors_give_the_exact_words_and_leave_tf32_alone(unseen, monkeypatch):
    rows = torch.cat([rows for _, rows in DenseSift().non_blank(unseen)])
    descriptors, words = rows[1::40], rows[::40]
    expected, seen = distances(descriptors, words).argmin(1), set()

    def on_tensor_cores(left, right, out_dtype):
        seen.add((left.dtype, right.dtype, torch.backends.cuda.matmul.fp32_precision))
        return left.to(out_dtype) @ right.to(out_dtype)

    monkeypatch.setattr(torch.Tensor, "is_cuda", True)
    monkeypatch.setattr(search, "has_bfloat16", lambda _: True)
    monkeypatch.setattr(torch, "bmm", on_tensor_cores)
    assert torch.equal(search.exact_words(descriptors[None], words[None].float())[0], expected)
    assert seen == {(torch.bfloat16, torch.bfloat16, torch.backends.cuda.matmul.fp32_precision)}


def test_the_index_mostly_finds_the_exact_word(bag, unseen):
    descriptors = torch.cat([rows for _, rows in bag.sift.non_blank(unseen)])
    exact = distances(descriptors, bag.vocabulary.words).argmin(1)
    assert (bag.vocabulary(descriptors) == exact).float().mean() > 0.9
    careless = load(bag.state_dict(), probes=1, candidates=1)
    assert (careless.vocabulary(descriptors) == exact).float().mean() < 0.8


def test_exact_search_tells_apart_distances_that_differ_by_one(monkeypatch):
    monkeypatch.setitem(search.SCORES_AT_ONCE, "cpu", 20)
    word = torch.randint(20, 70, (384,), generator=torch.Generator().manual_seed(0)).float()
    words = word + torch.eye(384)[:8]
    assert search.exact_words(words[None].flip(1), words[None]).tolist() == [[7, 6, 5, 4, 3, 2, 1, 0]]


def test_counts_do_not_depend_on_the_batch_or_threads(bag, unseen):
    alone = torch.cat([bag(image[None]) for image in unseen])
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        assert torch.equal(bag(unseen), alone)
        assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(before)
    assert alone.sum(1).tolist() == [DenseSift.count(96, 96)] * 3


def test_loaded_and_copied_models_give_the_same_counts(bag, unseen):
    counts = bag(unseen)
    assert torch.equal(load(bag.state_dict())(unseen), counts)
    assert torch.equal(copy.deepcopy(bag)(unseen), counts)


def test_loading_other_words_replaces_the_index(bag, unseen):
    other = load(bag.state_dict())
    counts = other(unseen)
    order = torch.cat([torch.tensor([0]), torch.arange(1199, 0, -1)])
    other.load_state_dict(bag.state_dict() | {"vocabulary.words": bag.vocabulary.words[order]})
    assert (other(unseen) - counts[:, order]).abs().sum() < 0.05 * counts.sum()


def test_an_index_of_the_wrong_shape_never_reaches_faiss(bag, unseen):
    with pytest.raises(FigclsError, match="do not fit"):
        load(bag.state_dict() | {"vocabulary.codes": torch.zeros(3)})(unseen)


def test_flat_and_tiny_images(bag):
    flat = bag(torch.full((1, 3, 64, 64), 90, dtype=torch.uint8))[0]
    assert flat[0] == flat.sum() == DenseSift.count(64, 64)
    assert torch.equal(bag(torch.stack(crops(2, 21, seed=0))), torch.zeros(2, 1200))


def test_the_seed_decides_the_codebook():
    images = [*crops(2, 70, seed=0), *crops(2, 50, seed=1), *crops(1, 8, seed=2)]
    first, again, other = (fitted(images, words=40, seed=seed).vocabulary.words for seed in (0, 0, 1))
    assert first.shape == (40, 384)
    assert torch.equal(first, again)
    assert not torch.equal(first, other)


@pytest.mark.parametrize("setting", ["image_iterations", "word_iterations"])
def test_both_stages_lower_the_quantisation_error(setting):
    images = crops(6, 80, seed=0)
    descriptors = DenseSift()(torch.stack(images)).flatten(0, 1)
    settings = {"words": 30, "per_image": 20, "image_iterations": 0, "word_iterations": 0}
    before, after = (fitted(images, **settings | {setting: steps}).vocabulary.words for steps in (0, 4))
    assert distances(descriptors, after).amin(1).mean() < 0.9 * distances(descriptors, before).amin(1).mean()


def test_lloyd_finds_the_means_whatever_the_padding():
    short, long = torch.tensor([[1.0], [50], [5], [54]]), torch.tensor([[10.0], [12], [14], [100], [102], [104]])
    assert codebook.lloyd([short, long], 2, 3).flatten(1).tolist() == [[3, 52], [12, 102]]


def test_a_small_training_set_gets_a_smaller_codebook_and_a_note(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("figcls"), "handlers", [caplog.handler])
    images = crops(2, 80, seed=0)
    assert fitted(images)(images[0][None]).shape == (1, 76)
    assert "76 visual words, not 10,000" in caplog.text


@pytest.mark.parametrize("images", [[], [torch.zeros(3, 64, 64, dtype=torch.uint8)], crops(1, 5, seed=0)])
def test_training_images_without_texture_give_the_blank_word_alone(images, unseen):
    assert fitted(images)(unseen).tolist() == [[DenseSift.count(96, 96)]] * 3


def test_a_huge_training_set_is_sampled(monkeypatch):
    class Endless:
        read = 0

        def __len__(self):
            return 1_000_000

        def __getitem__(self, index):
            self.read += 1
            return image

    image, images = crops(1, 40, seed=0)[0], Endless()
    monkeypatch.setattr(codebook, "MOST_CENTRES", 450)
    fitted(images, words=5, colour="grey")
    assert images.read == 3


def test_mistakes_are_named(unseen):
    with pytest.raises(FigclsError, match="prepare"):
        features.create("bovw")(unseen)
    with pytest.raises(FigclsError, match="sample must be at least per_image"):
        features.create("bovw", sample=100)


@pytest.mark.gpu
def test_cuda_finds_exactly_the_nearest_words(bag, unseen):
    descriptors = DenseSift()(unseen).flatten(0, 1).float()
    found = copy.deepcopy(bag).cuda().vocabulary(descriptors.cuda())
    assert torch.equal(found.cpu(), distances(descriptors, bag.vocabulary.words).argmin(1))


@pytest.mark.gpu
def test_a_codebook_from_cuda_counts_alike_on_the_cpu(unseen):
    bag = features.create("bovw", words=1200, word_iterations=3).cuda()
    bag.prepare(crops(36, 80, seed=0))
    counts = bag(unseen.cuda()).cpu()
    assert (bag.cpu()(unseen) - counts).abs().sum() < 0.2 * counts.sum()
