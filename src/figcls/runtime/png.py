"""Write PNG files quickly."""

import numpy as np


def png(pixels: np.ndarray) -> bytes:
    """With one row filter. Pillow tries them all, which takes twice as long for 3 % less."""
    import imagecodecs

    return bytes(imagecodecs.png_encode(pixels, level=1, filter=imagecodecs.PNG.FILTER.UP))
