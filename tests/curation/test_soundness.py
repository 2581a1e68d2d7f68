import io
import random

import numpy as np
import pytest
from PIL import Image

from figcls.curation.extract import soundness
from figcls.data.images.reader import open_plain
from figcls.errors import ImageError


def jpeg(**options):
    pixels = np.random.default_rng(0).integers(0, 255, (40, 56, 3), np.uint8)
    Image.fromarray(pixels).save(saved := io.BytesIO(), "JPEG", **options)
    return saved.getvalue()


def verdict(check, *arguments):
    try:
        check(*arguments)
    except ImageError as error:
        return str(error)
    return None


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_blocks": 2}, {"optimize": True}])
def test_a_damaged_jpeg_gets_the_verdict_of_the_decoder(options):
    whole, chance, verdicts = jpeg(**options), random.Random(0), set()
    for _ in range(400):
        data, place = bytearray(whole), chance.randrange(len(whole))
        data[place : place + chance.choice([1, 2, 50, len(whole)])] = chance.choice([b"", b"\xff", chance.randbytes(2)])
        expected = verdict(open_plain, "a.jpg", 1, bytes(data))
        assert verdict(soundness.check_image, "a.jpg", bytes(data)) == expected
        verdicts.add(expected is None)
    assert verdicts == {True, False}


def test_the_pixels_of_a_plain_jpeg_are_not_decoded(monkeypatch):
    sizes = []
    monkeypatch.setattr(soundness, "open_plain", lambda *_, data, **__: sizes.append(len(data)) or open_plain(data))
    soundness.check_image("a.jpg", jpeg())
    assert len(sizes) == 1 and sizes[0] < len(jpeg()) / 2
