"""Which figures look alike: short vectors for "more like these", and clusters to label at once."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from torch import Tensor

DIMENSIONS = 64
MOST_IN_TREE = 5000
"""Ward's tree takes memory by the square of its figures. Any others join the cluster whose centre is nearest."""


@dataclass
class Likeness:
    """For n figures."""

    vectors: np.ndarray
    """(n, d) int8, with d ≤ DIMENSIONS. Their dot product is 127² times a cosine."""
    clusters: np.ndarray
    """(n,) from 0. Clusters with near numbers are alike."""
    places: np.ndarray
    """(n,) an order in which each cluster's most typical figure is first, so that strays gather at its end."""

    def among(self, places: Sequence[int], n: int) -> "Likeness":
        """The same, at these `places` of n figures. The others were not compared: zero vectors, and the cluster -1."""
        whole = Likeness(np.zeros((n, self.vectors.shape[1]), np.int8), np.full(n, -1), np.arange(n))
        whole.vectors[places], whole.clusters[places], whole.places[places] = self.vectors, self.clusters, self.places
        return whole


def no_likeness(n: int) -> Likeness:
    """One cluster, in the given order, and no vectors."""
    return Likeness(np.zeros((n, 0), np.int8), np.zeros(n, int), np.arange(n))


def likeness(embedding: "Tensor") -> Likeness:
    """Reduce an embedding (n, D) to its principal components, and cut Ward's tree into about 2 √n clusters."""
    from figcls.learners.pca import principal_components

    if (embedding == embedding[0]).all():
        return no_likeness(len(embedding))
    reduced = principal_components(embedding, DIMENSIONS).numpy()
    reduced /= np.linalg.norm(reduced, axis=1, keepdims=True).clip(1e-12)

    clusters = np.unique(_clusters(reduced), return_inverse=True)[1]
    typicality = (reduced * _centres(reduced, clusters)[clusters]).sum(1)
    return Likeness((reduced * 127).round().astype(np.int8), clusters, (-typicality).argsort().argsort())


def _clusters(vectors: np.ndarray) -> np.ndarray:
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.cluster.vq import vq

    # Many small clusters: labelling two of one class is quicker than picking the strays out of a mixed one.
    some = vectors[:: math.ceil(len(vectors) / MOST_IN_TREE)]
    wanted = max(1, min(round(2 * len(vectors) ** 0.5), len(some) // 4))
    clusters = np.unique(fcluster(linkage(some, "ward"), wanted, "maxclust"), return_inverse=True)[1]
    return clusters if len(some) == len(vectors) else vq(vectors, _centres(some, clusters))[0]


def _centres(vectors: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    return np.stack([vectors[clusters == cluster].mean(0) for cluster in range(clusters.max() + 1)])
