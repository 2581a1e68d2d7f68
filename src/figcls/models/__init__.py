"""Classifiers, and the model that joins one to its extractors."""
