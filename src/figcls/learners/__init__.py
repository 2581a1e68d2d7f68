"""Maths on matrices."""

from figcls.learners import calibration, nmf, pca, ridge, scaling, svm, terms  # noqa: F401
