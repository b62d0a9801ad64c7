"""Writes a run folder. There is one writer at a time, and a stored reply is never changed."""

import json
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec
from filelock import FileLock, Timeout

from adjudge.core.attempts import Attempt, Grade
from adjudge.core.errors import Incomplete, InputError
from adjudge.core.items import Item, content_hash, question_hash
from adjudge.core.text import well_formed
from adjudge.store.reader import RunReader, reading
from adjudge.store.schema import DATABASE, SCHEMA, check_format

_LOCK = "writer.lock"
_encode = msgspec.json.Encoder().encode


def _json(value: object) -> str:
    try:
        return _encode(value).decode()
    except UnicodeEncodeError:
        return well_formed(json.dumps(msgspec.to_builtins(value), ensure_ascii=False))


class RunWriter(RunReader):
    """Nothing is kept until `commit`."""

    has_committed = False

    def commit(self) -> None:
        self._db.commit()
        self.has_committed = True

    def set_meta(self, key: str, value: object) -> None:
        self._db.execute("insert or replace into meta values (?, ?)", (key, _json(value)))

    def copy_from(self, other: Path) -> None:
        """Makes this run, which must be empty, a copy of the one in `other`."""
        if self.systems():
            raise InputError(f"{self.folder} already holds a run; use a new --out")
        with reading(other) as source:
            source._db.backup(self._db)

    def take_plan_of(self, other: RunReader) -> None:
        """Brings a copy of `other` up to date in what that run asked, and why it stopped."""
        items = other._db.execute("select * from items")
        self._db.executemany("insert or ignore into items values (?, ?, ?, ?, ?, ?, ?)", items)
        self._db.execute("delete from wanted")
        wanted = other._db.execute("select * from wanted")
        self._db.executemany("insert into wanted values (?, ?, ?)", wanted)
        self.set_meta("stopping", other.meta("stopping"))

    def put_system(self, name: str, settings: Mapping[str, Any]) -> None:
        self._db.execute(
            "insert into systems values (?, ?)"
            " on conflict do update set settings = excluded.settings",
            (name, _json(settings)),
        )

    def forget_system(self, name: str) -> None:
        """Removes a system that has no reply."""
        assert not self.has_replies(name)
        self._db.execute("delete from systems where name = ?", (name,))
        for table in ("wanted", "attempts"):
            self._db.execute(f"delete from {table} where system = ?", (name,))

    def put_items(self, items: Iterable[Item], prompt_hashes: Mapping[str, str]) -> None:
        self._db.executemany(
            "insert into items values (?, ?, ?, ?, ?, ?, ?) on conflict do update set"
            " cluster = excluded.cluster, tags = excluded.tags, body = excluded.body,"
            " content_hash = excluded.content_hash, question_hash = excluded.question_hash,"
            " prompt_hash = coalesce(excluded.prompt_hash, prompt_hash)",
            (
                (
                    item.id,
                    item.cluster,
                    _json(item.tags),
                    content_hash(item),
                    question_hash(item.input),
                    prompt_hashes.get(item.id),
                    _json(item),
                )
                for item in items
            ),
        )

    def want(self, system: str, items: Iterable[str], trials: int) -> None:
        """Records what the run now sets out to do for `system`."""
        self._db.execute("delete from wanted where system = ?", (system,))
        rows = ((system, item, trials) for item in items)
        self._db.executemany("insert into wanted values (?, ?, ?)", rows)

    def add_attempt(self, attempt: Attempt) -> None:
        """Stores a new attempt, or replaces a failed one, whose usage still counts."""
        usage = attempt.usage
        said = _json((attempt.response, attempt.reasoning, attempt.transcript, attempt.state))
        self._db.execute(
            "insert into attempts values (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) on conflict do update"
            " set status = excluded.status, category = excluded.category, body = excluded.body,"
            " seconds = excluded.seconds, served_by = excluded.served_by,"
            " response_hash = excluded.response_hash,"
            " input_tokens = input_tokens + excluded.input_tokens,"
            " output_tokens = output_tokens + excluded.output_tokens,"
            " cost = coalesce(cost + excluded.cost, cost, excluded.cost)"
            " where status = 'error'",
            (
                *(attempt.system, attempt.item, attempt.trial, attempt.status, attempt.category),
                *(usage.input_tokens, usage.output_tokens, usage.cost, attempt.seconds),
                *(attempt.served_by, zlib.crc32(said.encode()), _json(attempt)),
            ),
        )

    def add_grade(self, attempt: Attempt, grader: str, grade: Grade) -> None:
        answer, category, note = (
            text and well_formed(text) for text in (grade.answer, grade.category, grade.note)
        )
        self._db.execute(
            "insert or replace into grades values (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                *(attempt.system, attempt.item, attempt.trial, grader),
                *(grade.score, grade.status, answer, category),
                *(_json(grade.axes) if grade.axes else None, note),
            ),
        )

    def drop_grades_not_by(self, grader: str) -> int:
        """Keeps two graders' scores from ever being averaged. Returns how many were dropped."""
        return self._db.execute("delete from grades where grader != ?", (grader,)).rowcount

    def drop_grades_of(self, items: Iterable[str]) -> None:
        self._db.executemany(
            "delete from grades where system in (select name from systems) and item = ?",
            ((item,) for item in items),
        )


@contextmanager
def writing(folder: Path) -> Iterator[RunWriter]:
    """Opens the run in `folder`, or starts one. A start that bad input ends is taken back."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: is a file, and a run needs a folder")
    made_folder = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / _LOCK).acquire(blocking=False)
    except Timeout:
        raise InputError(f"{folder}: another process is writing to this run") from None
    try:
        with lock, closing(sqlite3.connect(folder / DATABASE, check_same_thread=False)) as database:
            if is_new := database.execute("select 1 from sqlite_schema").fetchone() is None:
                database.executescript(SCHEMA)
            check_format(database, folder)
            # A commit then survives a killed process at once, and readers never block it.
            database.execute("pragma journal_mode = wal")
            database.execute("pragma synchronous = normal")
            run = RunWriter(folder, database)
            try:
                yield run
            except InputError:
                if is_new and not (run.has_committed and run.attempted_items()):
                    database.close()
                    _remove(folder, made_folder)
                raise
            finally:
                _fold_into_one_file(database)
    except sqlite3.OperationalError as error:
        raise Incomplete(
            f"{folder}: cannot write to the run ({error}); what it holds is whole, and the same "
            "command resumes it"
        ) from error
    except sqlite3.DatabaseError as error:
        raise InputError(f"{folder}: the run cannot be read ({error})") from error


def _remove(folder: Path, whole: bool) -> None:
    with suppress(OSError):
        (folder / DATABASE).unlink()
        (folder / _LOCK).unlink()
        if whole:
            folder.rmdir()


def _fold_into_one_file(database: sqlite3.Connection) -> None:
    # One file can be copied, or read from a read-only disk. A reader may be in the way; no matter.
    with suppress(sqlite3.Error):
        database.rollback()
        database.execute("pragma busy_timeout = 0")
        database.execute("pragma journal_mode = delete")
