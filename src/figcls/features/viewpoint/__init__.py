"""The six feature groups of the viewpoint paper, one a file. See docs/viewpoint.md."""

NAMES = (
    "texture_statistics",
    "polar_fourier",
    "wavelet_energies",
    "edge_directions",
    "uniform_lbp",
    "global_binary_pattern",
)
