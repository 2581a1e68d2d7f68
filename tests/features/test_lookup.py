import copy
import random

import pytest

from figcls.features.text import lookup


def columns_of(token):
    """None, one or several."""
    return [sum(map(ord, part)) for part in token.split("-") if len(part) > 1]


@pytest.mark.parametrize("slot_bits", [3, 19])
def test_the_table_gives_what_asking_token_by_token_does(slot_bits, monkeypatch):
    monkeypatch.setattr(lookup, "_SLOT_BITS", slot_bits)
    chance, table = random.Random(0), lookup.Lookup(columns_of)
    tokens = ["".join(chance.choices("aaaabé-", k=chance.randint(1, 20))) for _ in range(400)]
    tokens += ["a" * length + end for length in (7, 8, 15, 16, 17) for end in ("", "b", "c")]
    for length in (0, 5, 2000, 2000, 2000):
        text = "".join(token + chance.choice([" ", "\n", "\t ", "\x1c"]) for token in chance.choices(tokens, k=length))
        expected = [column for token in text.split() for column in columns_of(token)]
        assert table.find(text.strip()).tolist() == copy.deepcopy(table).find(text).tolist() == expected
    assert table.find(" " * 5000).tolist() == []
