"""A trained model as tensors and formulas, and its files."""
