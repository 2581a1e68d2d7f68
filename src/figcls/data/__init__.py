"""Figures and where they come from: folders, manifests, ImageCLEF, articles and the drawn demo set."""
