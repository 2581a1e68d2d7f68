"""The paper's two-stage codebook: k-means within each image, then k-means over all the images' centres."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from figcls.features.bovw.search import Vocabulary, exact_words
from figcls.features.bovw.sift import DenseSift
from figcls.learners.neighbours import as_array, gpu_index, load_faiss
from figcls.runtime.console import log, progress
from figcls.runtime.cores import side_by_side, threads_for

IMAGES_AT_ONCE = {"cpu": 1, "cuda": 32}
MOST_CENTRES = 1_200_000
"""Bounds time and memory: beyond it, a random choice of images stands for the training set."""
LEAST_CENTRES_A_WORD = 4


def first_stage(
    images: Sequence[Tensor],
    sift: DenseSift,
    *,
    clusters: int,
    sample: int,
    iterations: int,
    seed: int,
    device: torch.device,
) -> Tensor:
    """The distinct centres of each image's clusters, uint8 (P, D). An image with few descriptors gives them all."""
    chosen = np.sort(np.random.default_rng(seed).permutation(len(images))[: max(1, MOST_CENTRES // clusters)]).tolist()
    if len(chosen) < len(images):
        log.info(f"The visual words are learned from {len(chosen):,} of the {len(images):,} training images.")
    step = IMAGES_AT_ONCE[device.type]
    groups = [chosen[start : start + step] for start in range(0, len(chosen), step)]

    def centres_of(group: list[int]) -> list[Tensor]:
        samples = [_sample(images[i].to(device), sift, sample, np.random.default_rng([seed, i])) for i in group]
        few, many = [s for s in samples if len(s) <= clusters], [s for s in samples if len(s) > clusters]
        return [*few, *(lloyd(many, clusters, iterations) if many else [])]

    centres, filled = np.empty((len(chosen) * clusters, sift.length), np.uint8), 0
    with progress("Clustering each image", len(chosen)) as advance:
        for results in side_by_side(centres_of, groups, threads_for(device)):
            found = torch.cat(results).byte().cpu().numpy()
            centres[filled : filled + len(found)] = found
            filled += len(found)
            advance(len(results))
    distinct = np.unique(centres[:filled].view(f"V{sift.length}"))
    return torch.from_numpy(distinct.view(np.uint8).reshape(-1, sift.length))


def lloyd(samples: list[Tensor], clusters: int, iterations: int) -> Tensor:
    """k-means on B sets of points (N, D) at once, started from each set's first points, giving (B, clusters, D).

    Centres are rounded at each step, which keeps the arithmetic exact and so the same on every device.
    """
    points = pad_sequence(samples, batch_first=True)
    weights = pad_sequence([sample.new_ones(len(sample)) for sample in samples], batch_first=True).flatten()
    centres = points[:, :clusters]
    offsets = clusters * torch.arange(len(points), device=points.device)[:, None]
    for _ in range(iterations):
        slots = (exact_words(points, centres) + offsets).flatten()
        sums = torch.zeros_like(centres).flatten(0, 1).index_add_(0, slots, points.flatten(0, 1))
        counts = weights.new_zeros(len(sums)).index_add_(0, slots, weights).view(len(points), -1, 1)
        centres = torch.where(counts > 0, (sums.view_as(centres) / counts).round_(), centres)
    return centres


def second_stage(centres: Tensor, vocabulary: Vocabulary, *, words: int, iterations: int, seed: int) -> Tensor:
    """faiss k-means from uint8 centres (P, D) to at most `words` uint8 words. Word 0 is the blank descriptor.

    On a CPU, centres are assigned by the index of `vocabulary`, which is fitted to the starting words for that.
    """
    length = centres.shape[1]
    count = min(words - 1, -(-len(centres) // LEAST_CENTRES_A_WORD))
    if count < words - 1:
        log.warning(
            f"The codebook has {count + 1:,} visual words, not {words:,}: "
            f"the training images give only {len(centres):,} distinct cluster centres."
        )
    found = centres[np.random.default_rng(seed).permutation(len(centres))[:count]]
    if 0 < count < len(centres):
        faiss = load_faiss()
        index = gpu_index(length, vocabulary.words.device)
        if index is None:
            index = faiss.IndexFlatL2(length) if vocabulary.exact else vocabulary.fit(found).build_index()
        kmeans = faiss.Clustering(length, count)
        # One step a call, for the progress bar. faiss must neither warn of few points nor subsample many.
        kmeans.niter, kmeans.min_points_per_centroid, kmeans.max_points_per_centroid = 1, 1, len(centres) // count + 1
        faiss.copy_array_to_vector(as_array(found).ravel(), kmeans.centroids)
        as_bytes = faiss.IndexScalarQuantizer(length, faiss.ScalarQuantizer.QT_8bit_direct)
        with progress("Finding visual words", iterations) as advance:
            for _ in range(iterations):
                kmeans.train_encoded(centres.numpy(), as_bytes, index)
                advance(1)
        found = torch.from_numpy(faiss.vector_to_array(kmeans.centroids)).view(count, length).round().byte()
    return torch.cat([found.new_zeros(1, length), found])


def _sample(image: Tensor, sift: DenseSift, most: int, random: np.random.Generator) -> Tensor:
    """At most `most` of an image's non-blank descriptors, in random order: those with the lowest random keys."""
    kept, keys = image.new_empty(0, sift.length, dtype=torch.float32), np.empty(0)
    for _, descriptors in sift.non_blank(image[None]):
        new = random.random(len(descriptors))
        keys = np.concatenate([keys, new])
        lowest = keys.argsort()[:most]
        kept, keys = (
            torch.cat([kept, descriptors]).index_select(0, torch.from_numpy(lowest).to(image.device)),
            keys[lowest],
        )
    return kept
