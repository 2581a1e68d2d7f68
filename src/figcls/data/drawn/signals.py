"""Printed signals: ECG, EEG and EMG."""

import numpy as np
from matplotlib.axes import Axes
from PIL import Image

from figcls.data.drawn.canvas import COLOURS, FONTS, Random, box, canvas, pick, picture

LEADS = ("I", "II", "III", "aVR", "aVL", "aVF", "V1", "V2", "V3", "V4", "V5", "V6")
ELECTRODES = (
    "Fp1",
    "F7",
    "T3",
    "T5",
    "O1",
    "Fp2",
    "F8",
    "T4",
    "T6",
    "O2",
    "F3",
    "C3",
    "P3",
    "F4",
    "C4",
    "P4",
    "Fz",
    "Cz",
)
MUSCLES = ("TA", "SOL", "MG", "VL", "RF", "BF", "FDI", "APB", "Biceps", "Triceps", "Deltoid", "Masseter", "EMG")
WAVES = ((-0.18, 0.025, 0.12), (-0.03, 0.008, -0.1), (0, 0.011, 0.9), (0.03, 0.01, -0.35), (0.26, 0.05, 0.28))
"""P, Q, R, S and T: the time from the beat and the width in seconds, and the height in millivolts."""


def ecg(rng: Random) -> Image.Image:
    """Twelve leads, or a strip of one, mostly on ruled paper."""
    rows, columns = pick(rng, [(3, 4), (3, 4), (4, 4), (6, 2), (6, 2), (1, 1), (2, 1), (3, 1), (12, 1)])
    seconds = rng.uniform(6, 10)
    axes = canvas(7, min(7, rows * rng.uniform(0.8, 1.15) + 0.3), seconds, rows)
    if paper := pick(rng, ["#e05050", "#f08878", "#e8a060", "#888888", "#70b080", None]):
        box(axes, 0, 0, seconds, rows, (paper, rng.uniform(0, 0.3)))
        step = 0.2 * 7 / seconds / (axes.bbox.height / 90 / rows)
        for share, width in ((1, 0.6), (0.2, 0.15)):
            axes.vlines(np.arange(0, seconds, 0.2 * share), 0, rows, paper, lw=width, alpha=0.7)
            axes.hlines(np.arange(0, rows, step * share), 0, seconds, paper, lw=width, alpha=0.7)
    beats = np.cumsum(rng.normal(rng.uniform(0.45, 1.1), pick(rng, [0.01, 0.1]), 30)) - 0.5
    ink, width = pick(rng, ["black", "black", "#333333", "navy"]), rng.uniform(0.5, 1.2)
    for lead in range(rows * columns):
        t = (lead // rows + np.linspace(0.02, 0.98, 1500 // columns)) * seconds / columns
        since, gain = t[:, None] - beats, pick(rng, [1, 1, 1, -0.8]) * rng.uniform(0.2, 0.5)
        volts = sum(rng.uniform(0.2, 1.6) * top * np.exp(-(((since - at) / wide) ** 2) / 2) for at, wide, top in WAVES)
        axes.plot(t, lead % rows + 0.55 - gain * np.sum(volts, 1) + 0.01 * _noise(rng, len(t), 8), ink, lw=width)
        axes.text(t[0], lead % rows + 0.25, LEADS[lead % 12], size=8)
    return picture(axes)


def eeg(rng: Random) -> Image.Image:
    """Many channels of rhythms, at times with a seizure."""
    rows, t = int(rng.integers(4, 22)), np.linspace(0, 10, 1200)
    axes = canvas(rng.uniform(5, 8), 1 + rows * rng.uniform(0.16, 0.28), 10, rows, 0.1)
    inks = pick(rng, [["black"], ["black"], ["navy"], ["navy", "darkred", "black"], COLOURS])
    seizure = (t > rng.uniform(2, 16)) * np.sin(2 * np.pi * rng.uniform(2.5, 5) * t) ** 5
    rhythm, gain, font = rng.uniform(3, 11), rng.uniform(0.06, 0.16), pick(rng, FONTS)
    if rng.random() < 0.5:
        axes.vlines(range(11), 0, rows, pick(rng, ["grey", "green"]), lw=0.4)
    for row in range(rows):
        waves = _noise(rng, len(t), 40) * np.sin(2 * np.pi * rhythm * t) + _noise(rng, len(t), 25)
        volts = waves + 0.5 * _noise(rng, len(t), 2) + rng.uniform(0, 4) * seizure
        axes.plot(t, row + 0.5 + gain * volts, c=inks[row // 4 % len(inks)], lw=0.55)
        name = f"{ELECTRODES[row % 18]}-{ELECTRODES[(row + 1) % 18]}"
        axes.text(-0.1, row + 0.5, name, size=7, ha="right", va="center", family=font)
    _scale_bar(axes, rows, f"{pick(rng, [50, 100, 200])} µV")
    return picture(axes)


def emg(rng: Random) -> Image.Image:
    """A few muscles' bursts of dense spikes."""
    rows, t = int(rng.integers(1, 7)), np.linspace(0, 10, 3000)
    axes = canvas(rng.uniform(4, 7), 0.6 + rows * rng.uniform(0.6, 1), 10, rows, 0.14)
    inks, period, font = pick(rng, [["black"], ["black"], ["navy"], COLOURS]), rng.uniform(1.2, 6), pick(rng, FONTS)
    for row in range(rows):
        effort = 0.06 + np.sin(2 * np.pi * (t / period + rng.random())).clip(0) ** rng.uniform(0.5, 4)
        volts = effort * rng.laplace(size=len(t)) * np.exp(0.3 * _noise(rng, len(t), 30))
        axes.plot(t, row + 0.5 + rng.uniform(0.25, 0.5) * volts / abs(volts).max(), c=inks[row % len(inks)], lw=0.45)
        axes.text(-0.15, row + 0.5, pick(rng, MUSCLES), size=9, ha="right", va="center", family=font)
    _scale_bar(axes, rows, f"{pick(rng, [0.2, 0.5, 1])} mV")
    return picture(axes)


def _noise(rng: Random, count: int, smoothness: int) -> np.ndarray:
    noise = np.convolve(rng.normal(size=count), np.hanning(2 * smoothness + 1), "same")
    return noise / noise.std()


def _scale_bar(axes: Axes, rows: int, voltage: str) -> None:
    axes.plot([8.8, 9.8, 9.8], [rows, rows, rows * 0.92], "black", lw=1.2, clip_on=False)
    axes.text(9.7, rows * 0.99, f"1 s, {voltage}", size=7, ha="right")
