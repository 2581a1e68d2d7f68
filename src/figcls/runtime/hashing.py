"""SHA-256 as text, cut to `length` digits."""

import hashlib
import json
from pathlib import Path


def hash_bytes(content: bytes | str, length: int = 32) -> str:
    data = content if isinstance(content, bytes) else content.encode(errors="replace")
    return hashlib.sha256(data).hexdigest()[:length]


def hash_json(value: object, length: int = 32) -> str:
    return hash_bytes(json.dumps(value, sort_keys=True, default=repr), length)


def hash_file(path: Path, length: int = 64) -> str:
    with path.open("rb", buffering=0) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:length]
