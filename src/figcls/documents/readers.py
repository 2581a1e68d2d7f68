"""Which reader takes which file."""

from figcls.documents.jats_reader import JatsReader
from figcls.documents.records import Reader

READERS: list[Reader] = [JatsReader()]


def reader_for(name: str) -> Reader | None:
    return next((reader for reader in READERS if name.lower().endswith(reader.suffixes)), None)
