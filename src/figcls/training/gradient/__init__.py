"""Train a network by gradient descent, from scratch or from pretrained weights."""

from figcls.training.gradient.fit import fit_network
from figcls.training.gradient.recipe import Recipe

__all__ = ["Recipe", "fit_network"]
