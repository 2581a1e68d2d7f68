"""Pictures made of noise and blobs: scans, micrographs and gels. Fields are floats (H, W), mostly in 0..1."""

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFilter

from figcls.data.demo.diagrams import write
from figcls.data.images.pixels import to_bytes


def tomogram(rng: Generator, width: int, height: int) -> Image.Image:
    """An axial slice of a head, chest or abdomen."""
    x, y = _plane(width, height)
    x, y = (axis * rng.uniform(1, 1.15) + 0.015 * _noise(rng, width, height, 40) for axis in (x, y))

    def oval(left: float, down: float, across: float, high: float) -> np.ndarray:
        return ((x - left) / across) ** 2 + ((y - down) / high) ** 2 < 1

    soft = rng.uniform(0.38, 0.52) + 0.03 * _noise(rng, width, height, 12)
    region = rng.choice(["head", "chest", "abdomen"])
    if region == "head":
        layers = [(oval(0, 0, 0.7, 0.92), 0.95), (oval(0, 0, 0.63, 0.85), soft)]
        layers += [(oval(side * 0.09, -0.05, 0.07, rng.uniform(0.15, 0.35)), 0.14) for side in (-1, 1)]
    else:
        layers = [(oval(0, 0, 0.96, 0.78), 0.27), (oval(0, 0, 0.86, 0.68), soft)]
        if region == "chest":
            vessels = 0.05 + 0.4 * (_noise(rng, width, height, 4) > 1.4)
            layers += [(oval(side * 0.42, 0, 0.33, 0.5), vessels) for side in (-1, 1)]
            layers += [(oval(0.08, -0.16, 0.27, 0.28), soft + 0.14)]
        else:
            layers += [(oval(-0.42, -0.1, 0.36, 0.42), soft + 0.14)]
            loops = rng.uniform([0, -0.45, 0.05, 0.05], [0.55, 0.2, 0.15, 0.14], (7, 4))
            layers += [(oval(*loop), rng.choice([0.03, 0.3, 0.7])) for loop in loops]
        layers += [(oval(0.8 * np.cos(a), 0.62 * np.sin(a), 0.04, 0.035), 0.95) for a in np.arange(0.3, 6.2, 0.62)]
        layers += [(oval(0, 0.42, 0.13, 0.15), 0.88), (oval(0, 0.54, 0.05, 0.05), 0.35)]
    field = np.zeros((height, width))
    for inside, level in layers:
        field = np.where(inside, level, field)
    return _picture(field + 0.04 * (field > 0) * _noise(rng, width, height, 1), blur=0.7)


def ultrasound(rng: Generator, width: int, height: int) -> Image.Image:
    """Speckled layers and cysts, in a fan or a strip, sometimes with colour Doppler."""
    x, y = _plane(width, height)
    depth, angle = np.hypot(x, y + 1.1), np.abs(np.arctan2(x, y + 1.1))
    inside = (depth > 0.3) & (depth < 2) & (angle < rng.uniform(0.5, 0.75))
    if rng.random() < 0.3:
        depth, inside = y + 1.1, (np.abs(x) < 0.85) & (np.abs(y) < 0.88)
    shape = _noise(rng, width, height, 45)
    field = (0.55 - 0.14 * depth + 0.1 * np.sin(depth * rng.uniform(8, 16) + shape)) * (1 + 0.2 * shape)
    cysts = _blobs(rng, width, height, int(rng.integers(1, 4)), width / 11, blur=3)
    field = field * (1 - 0.9 * cysts) * (1 + 0.33 * _noise(rng, width, height, 2)) * inside
    flow = cysts * inside * _noise(rng, width, height, 14) * (rng.random() < 0.25)
    image = _picture(np.stack([field + flow.clip(0), field, field + (-flow).clip(0)], axis=2), blur=0.5)
    for tick in range(12, height - 8, 18):
        ImageDraw.Draw(image).line([width - 7, tick, width - 4, tick], "white")
    write(image, (24, 9), f"{rng.integers(3, 13)} MHz", 9, "white")
    return image


def fluorescence(rng: Generator, width: int, height: int) -> Image.Image:
    """Glowing cells on black, in up to three channels."""
    count, radius = int(rng.integers(6, 40)), rng.uniform(5, 13)
    nuclei = _blobs(rng, width, height, count, radius * 0.7, blur=1)
    cytoplasm = np.asarray(_picture(nuclei, blur=radius).convert("L")) / 255
    cytoplasm = (cytoplasm * 5).clip(0, 1) ** 1.5 * (1 - 0.8 * nuclei) * (0.6 + 0.2 * _noise(rng, width, height, 3))
    spots = _blobs(rng, width, height, count * 4, 1.5, blur=0.8) * (rng.random() < 0.6)
    red, green = (cytoplasm, spots) if rng.random() < 0.4 else (spots, cytoplasm)
    blue = nuclei * (0.85 + 0.12 * _noise(rng, width, height, 3)) * (rng.random() < 0.8)
    return _with_scale_bar(rng, _picture(np.stack([red, green + 0.15 * blue, blue], axis=2) + 0.02), "white")


def tissue(rng: Generator, width: int, height: int) -> Image.Image:
    """A section in haematoxylin and eosin, or with a brown immunostain. Stains absorb by the Beer–Lambert law."""
    structure = _noise(rng, width, height, int(rng.integers(16, 50)))
    solid = ((structure + 0.2 * _noise(rng, width, height, 6) + rng.uniform(0.6, 1.4)) * 5).clip(0, 1)
    stroma = solid * (0.8 + 0.22 * _noise(rng, width, height, 3) + 0.15 * structure)
    nuclei = _blobs(rng, width, height, int(rng.integers(120, 450)), rng.uniform(1.6, 3.6), blur=0.6) * solid
    counterstain = [0.1, 0.62, 0.28] if rng.random() < 0.7 else [0.3, 0.48, 0.68]
    density = stroma[..., None] * counterstain * rng.uniform(0.6, 1.2) + nuclei[..., None] * [0.85, 0.9, 0.3]
    return _with_scale_bar(rng, _picture(0.96 * np.exp(-density)), "black")


def gel(rng: Generator, width: int, height: int) -> Image.Image:
    """A ladder and lanes of bands: a blot, dark on light, or a stained gel, light on dark."""
    lanes, rows = int(rng.integers(4, 11)), rng.uniform(0.2, 0.9, rng.integers(1, 5))
    xs, ys = np.linspace(0, lanes, width), np.linspace(0, 1, height)
    field = np.zeros((height, width))
    for lane in range(lanes):
        places = rows + rng.normal(0, 0.004) if lane else np.linspace(0.4, 0.95, 8) ** 2
        strengths = rng.uniform(-0.2, 1.4, len(places)).clip(0) if lane else np.full(8, 0.6)
        bands = strengths @ np.exp(-(((ys - places[:, None]) / (rng.uniform(0.012, 0.028) if lane else 0.01)) ** 2))
        field += np.outer(bands + rng.uniform(0, 0.07), np.exp(-(((xs - lane - 0.5) / 0.38) ** 6)))
    field += rng.uniform(0.06, 0.22) + 0.02 * _noise(rng, width, height, 50) + 0.015 * _noise(rng, width, height, 1)
    dark = rng.random() < 0.45
    image = _picture(field if dark else 1 - field)
    for lane in range(lanes):
        write(image, ((lane + 0.5) * width / lanes, 9), str(lane or "M"), 10, "white" if dark else "black")
    return image


def _plane(width: int, height: int) -> list[np.ndarray]:
    return list(np.meshgrid(np.linspace(-1, 1, width), np.linspace(-1, 1, height)))


def _noise(rng: Generator, width: int, height: int, grain: int) -> np.ndarray:
    """Smooth noise of about unit variance, with features of `grain` pixels."""
    coarse = rng.standard_normal((height // grain + 2, width // grain + 2), dtype=np.float32)
    return np.asarray(Image.fromarray(coarse).resize((width, height), Image.Resampling.BICUBIC))


def _blobs(rng: Generator, width: int, height: int, count: int, radius: float, blur: float) -> np.ndarray:
    image = Image.new("L", (width, height))
    pen = ImageDraw.Draw(image)
    centres, radii = rng.uniform(0, [width, height], (count, 2)), radius * rng.uniform(0.7, 1.3, (count, 2))
    for box, level in zip(np.hstack([centres - radii, centres + radii]), rng.integers(170, 256, count), strict=True):
        pen.ellipse(box.tolist(), int(level))
    return np.asarray(image.filter(ImageFilter.GaussianBlur(blur))) / 255


def _picture(field: np.ndarray, blur: float = 0) -> Image.Image:
    return Image.fromarray(to_bytes(field)).filter(ImageFilter.GaussianBlur(blur)).convert("RGB")


def _with_scale_bar(rng: Generator, image: Image.Image, colour: str) -> Image.Image:
    if rng.random() < 0.6:
        ImageDraw.Draw(image).line([image.width - 45, image.height - 9, image.width - 9, image.height - 9], colour, 3)
    return image
