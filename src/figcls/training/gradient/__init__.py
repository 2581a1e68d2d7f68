"""Train a network by gradient descent, from scratch or from pretrained weights."""
