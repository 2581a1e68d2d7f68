"""Classifiers, and the model that joins one to its extractors."""

from figcls import learners  # noqa: F401
from figcls.models import committee, fusion, googlenet, hierarchy, stack  # noqa: F401
