"""Split a compound figure into its panels, and its caption into theirs. docs/panels.md is the manual."""

from PIL import Image

from figcls.curation.panels.boxes import Box


def split_panels(image: Image.Image) -> list[Box]:
    """The panels' boxes (x0, y0, x1, y1) in reading order. A single figure gives one box, the whole image."""
    from figcls.curation.panels.splitter import load_splitter  # this imports torch

    return [panel.box for panel in load_splitter().split([image])[0]]
