"""The paper's ten global descriptors, one a file. They follow the behaviour of LIRE; see docs/features.md.

`base`, `colour`, `fuzzy` and `ops` hold what several of them share.
"""

NAMES = ("acc", "cedd", "centrist", "ehd", "fcth", "foh", "lbf", "phog", "rilbp", "tamura")
