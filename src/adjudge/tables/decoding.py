"""Turns a file's bytes into text."""

import codecs
import os
from pathlib import Path

from adjudge.core.errors import InputError


def read_text(path: str | os.PathLike[str]) -> str:
    """A text file as people save it (UTF-8, UTF-16 or Windows-1252), with line feeds."""
    if not Path(path).is_file():
        raise InputError(f"{path}: no such file")
    data = Path(path).read_bytes()
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError:
        text = data.decode("cp1252")
    return text.replace("\r\n", "\n")
