"""Maths on matrices."""

from figcls.learners import calibration, kernel_ridge, nmf, pca, ridge, scaling, svm, terms  # noqa: F401
