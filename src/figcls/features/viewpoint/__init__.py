"""The six feature groups of the viewpoint paper, one a file. See docs/viewpoint.md."""

from figcls.features.viewpoint import (  # noqa: F401
    edge_directions,
    global_binary_pattern,
    polar_fourier,
    texture_statistics,
    uniform_lbp,
    wavelet_energies,
)

NAMES = (
    "texture_statistics",
    "polar_fourier",
    "wavelet_energies",
    "edge_directions",
    "uniform_lbp",
    "global_binary_pattern",
)
