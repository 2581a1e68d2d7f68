"""VLFeat itself, through ctypes, as the peer for dense SIFT and k-means. On Debian: `apt install libvlfeat-dev`.

The library's setters are inline functions, so the two structures below repeat the leading fields of its headers.
"""

import ctypes
import ctypes.util
import math
from ctypes import POINTER, c_double, c_float, c_int, c_size_t, c_ssize_t, c_void_p
from functools import cache

import numpy as np

REPLICATE_AND_TRANSPOSE = 1 | 4
FLOAT, L2, PLUS_PLUS, ELKAN = 1, 1, 1, 1
# MATLAB hands VLFeat the transposed image, and then transposes each descriptor: its cells, and its angles.
TRANSPOSED = np.arange(128).reshape(4, 4, 8).transpose(1, 0, 2)[..., (2 - np.arange(8)) % 8].ravel()


class Dsift(ctypes.Structure):
    _fields_ = (
        ("size_and_steps", c_int * 4),
        ("left", c_int),
        ("top", c_int),
        ("bounds_and_geometry", c_int * 7),
        ("flat_window", c_int),
        ("window_size", c_double),
        ("count", c_int),
        ("length", c_int),
        ("frames", POINTER(c_double)),
        ("descriptors", POINTER(c_float)),
    )


class KMeans(ctypes.Structure):
    _fields_ = (
        ("type", c_int),
        ("sizes", c_size_t * 4),
        ("initialisation", c_int),
        ("algorithm", c_int),
        ("distance", c_int),
        ("iterations", c_size_t),
        ("least_change", c_double),
        ("repetitions", c_size_t),
        ("verbosity", c_int),
        ("centres", POINTER(c_float)),
    )


@cache
def library() -> ctypes.CDLL:
    name = ctypes.util.find_library("vl")
    if name is None:
        raise SystemExit("This benchmark needs VLFeat. On Debian: apt install libvlfeat-dev")
    vl = ctypes.CDLL(name)
    floats = np.ctypeslib.ndpointer(np.float32, flags="C")
    vl.vl_imconvcol_vf.argtypes = floats, c_size_t, floats, *[c_size_t] * 3, floats, c_ssize_t, c_ssize_t, c_int, c_int
    vl.vl_dsift_new_basic.restype = POINTER(Dsift)
    vl.vl_dsift_process.argtypes = POINTER(Dsift), floats
    vl.vl_kmeans_new.restype = POINTER(KMeans)
    vl.vl_kmeans_cluster.argtypes = c_void_p, floats, c_size_t, c_size_t, c_size_t
    return vl


def phow(image: np.ndarray) -> np.ndarray:
    """`vl_phow(image, 'Color', 'opponent', 'Step', 4)`: uint8 (H, W, 3) to uint8 (N, 384)."""
    red, green, blue = np.ascontiguousarray(image.T, dtype=np.float32) / 255
    grey = 0.3 * red + 0.59 * green + 0.11 * blue
    channels = grey, (red - green) / math.sqrt(2) + 0.01 * grey, (red + green - 2 * blue) / math.sqrt(6) + 0.01 * grey
    scales = []
    for size in (4, 6, 8, 10):
        descriptors, contrasts = zip(*(_dsift(_smooth(channel, size / 6), size) for channel in channels), strict=True)
        scales.append(np.hstack(descriptors))
        scales[-1][contrasts[0] < 0.005] = 0
    return np.vstack(scales)


def elkan(points: np.ndarray, clusters: int) -> np.ndarray:
    """`vl_kmeans(points, clusters, 'Algorithm', 'Elkan')`: (N, D) to float32 (clusters, D)."""
    vl = library()
    kmeans = vl.vl_kmeans_new(FLOAT, L2)
    kmeans.contents.initialisation, kmeans.contents.algorithm = PLUS_PLUS, ELKAN
    vl.vl_kmeans_cluster(kmeans, np.ascontiguousarray(points, np.float32), points.shape[1], len(points), clusters)
    centres = np.ctypeslib.as_array(kmeans.contents.centres, (clusters, points.shape[1])).copy()
    vl.vl_kmeans_delete(kmeans)
    return centres


def _smooth(plane: np.ndarray, sigma: float) -> np.ndarray:
    radius = math.ceil(4 * sigma)
    kernel = np.exp(-0.5 * (np.arange(-radius, radius + 1, dtype=np.float32) / sigma) ** 2)
    kernel /= kernel.sum()
    for _ in range(2):
        rows, columns = plane.shape
        result = np.empty((columns, rows), np.float32)
        library().vl_imconvcol_vf(
            result, rows, plane, columns, rows, columns, kernel, -radius, radius, 1, REPLICATE_AND_TRANSPOSE
        )
        plane = result
    return plane


def _dsift(plane: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The uint8 descriptors (N, 128) and contrasts (N,) of one transposed channel."""
    vl = library()
    pointer = vl.vl_dsift_new_basic(plane.shape[1], plane.shape[0], 4, size)
    dsift = pointer.contents
    dsift.left = dsift.top = 3 * (10 - size) // 2
    dsift.flat_window, dsift.window_size = True, 1.5
    vl._vl_dsift_update_buffers(pointer)
    vl.vl_dsift_process(pointer, plane)
    values = np.ctypeslib.as_array(dsift.descriptors, (dsift.count, 128))
    values *= 512
    descriptors = values.clip(max=255, out=values).astype(np.uint8).take(TRANSPOSED, axis=1)
    contrasts = np.ctypeslib.as_array(dsift.frames, (dsift.count, 4))[:, 3].copy()
    vl.vl_dsift_delete(pointer)
    return descriptors, contrasts
