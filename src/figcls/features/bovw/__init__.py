"""The bag of visual words: dense colour SIFT, a two-stage codebook, and counts of nearest words."""

from figcls.features.bovw.extractor import BagOfVisualWords
from figcls.features.bovw.sift import DenseSift

__all__ = ["BagOfVisualWords", "DenseSift"]
