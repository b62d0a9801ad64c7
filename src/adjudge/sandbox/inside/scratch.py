"""The one folder that a program can write to. Nothing in it is trusted."""

import os

from .protocol import SCRATCH_BYTES, SCRATCH_FILES


def is_overfull(scratch: str) -> bool:
    """Whether it is over its limits, or holds a folder that hides its size."""
    size = files = 0
    folders = [scratch]
    while folders:
        try:
            with os.scandir(folders.pop()) as entries:
                for entry in entries:
                    files += 1
                    size += entry.stat(follow_symlinks=False).st_blocks * 512
                    if files > SCRATCH_FILES or size > SCRATCH_BYTES:
                        return True
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
        except (FileNotFoundError, NotADirectoryError):
            continue  # The program is still at work.
        except OSError:
            return True
    return False


def empty(scratch: str) -> None:
    """Moves folders up before it empties them, so that no depth of nesting is too much."""
    while entries := list(os.scandir(scratch)):
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False):
                os.unlink(entry.path)
                continue
            os.chmod(entry.path, 0o700)
            for inner in list(os.scandir(entry.path)):
                if inner.is_dir(follow_symlinks=False):
                    os.chmod(inner.path, 0o700)
                os.rename(inner.path, os.path.join(scratch, os.urandom(12).hex()))
            os.rmdir(entry.path)
