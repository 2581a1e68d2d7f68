"""Which figures look alike: short vectors for "more like these", and clusters to label at once."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from torch import Tensor

DIMENSIONS = 64


@dataclass
class Likeness:
    """For n figures."""

    vectors: np.ndarray
    """(n, d) int8, with d ≤ DIMENSIONS. Their dot product is 127² times a cosine."""
    clusters: np.ndarray
    """(n,) from 0. Clusters with near numbers are alike."""
    places: np.ndarray
    """(n,) an order in which each cluster's most typical figure is first, so that strays gather at its end."""


def no_likeness(n: int) -> Likeness:
    """One cluster, in the given order, and no vectors."""
    return Likeness(np.zeros((n, 0), np.int8), np.zeros(n, int), np.arange(n))


def likeness(embedding: "Tensor") -> Likeness:
    """Reduce an embedding (n, D) to its principal components, and cut Ward's tree into about 2 √n clusters."""
    from scipy.cluster.hierarchy import fcluster, linkage

    from figcls.learners.pca import principal_components

    if (embedding == embedding[0]).all():
        return no_likeness(len(embedding))
    reduced = principal_components(embedding, DIMENSIONS).numpy()
    reduced /= np.linalg.norm(reduced, axis=1, keepdims=True).clip(1e-12)

    # Many small clusters: labelling two of one class is quicker than picking the strays out of a mixed one.
    wanted = max(1, min(round(2 * len(reduced) ** 0.5), len(reduced) // 4))
    clusters = np.unique(fcluster(linkage(reduced, "ward"), wanted, "maxclust"), return_inverse=True)[1]
    centres = np.stack([reduced[clusters == cluster].mean(0) for cluster in range(clusters.max() + 1)])
    typicality = (reduced * centres[clusters]).sum(1)
    return Likeness((reduced * 127).round().astype(np.int8), clusters, (-typicality).argsort().argsort())
