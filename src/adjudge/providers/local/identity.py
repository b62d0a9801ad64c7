"""Tells one checkpoint folder's contents from another's."""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from adjudge.core.errors import InputError
from adjudge.core.hashing import digest

# What shapes replies. A trainer also leaves logs and the optimiser's state here.
_PATTERNS = (
    "*.safetensors",
    "*_model*.bin",
    "*config.json",
    "tokenizer*",
    "*tokens*.json",
    "vocab*",
    "merges.txt",
    "*.model",
    "*.jinja",
    "*.py",
)


def folder_hash(folder: Path) -> str:
    """Of every byte: checkpoints of one training run have the same names and sizes."""
    files = sorted({path for pattern in _PATTERNS for path in folder.glob(pattern)})
    files = [path for path in files if path.is_file()]
    with ThreadPoolExecutor() as pool:
        return digest([path.name for path in files], list(pool.map(_file_hash, files)))


def _file_hash(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
