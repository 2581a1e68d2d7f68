"""The paper's ten global descriptors, one a file. They follow the behaviour of LIRE; see docs/features.md.

Importing a file registers its descriptor. `base`, `colour`, `fuzzy` and `ops` hold what several of them share.
"""

from figcls.features.descriptors import acc, cedd, centrist, ehd, fcth, foh, lbf, phog, rilbp, tamura  # noqa: F401

NAMES = ("acc", "cedd", "centrist", "ehd", "fcth", "foh", "lbf", "phog", "rilbp", "tamura")
