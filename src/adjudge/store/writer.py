"""Writes a run folder. There is one writer at a time, and a stored reply is never changed."""

import copy
import json
import sqlite3
import time
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
from filelock import FileLock, Timeout
from msgspec import structs

from adjudge import __version__
from adjudge.core.attempts import Attempt, AttemptCounts, Grade, PartialGrade
from adjudge.core.errors import Incomplete, InputError
from adjudge.core.file_watch import Hashes
from adjudge.core.hashing import digest
from adjudge.core.invocation import option
from adjudge.core.items import Item, content_hash, question_hash
from adjudge.core.messages import Reply
from adjudge.core.secrets import redacted
from adjudge.core.text import well_formed
from adjudge.store.migrations import migrate
from adjudge.store.reader import RunReader
from adjudge.store.schema import DATABASE, FIRST_SUITE, TABLES, create_tables, format_of
from adjudge.store.stopping import STOPPING

_LOCK = "writer.lock"
_ITEM_COLUMNS = "suite, id, cluster, tags, content_hash, question_hash, prompt_hash, body"
_encode = msgspec.json.Encoder().encode


def _json(value: object) -> str:
    try:
        return redacted(_encode(value).decode())
    except UnicodeEncodeError:
        return redacted(well_formed(json.dumps(msgspec.to_builtins(value), ensure_ascii=False)))


@dataclass
class _Shared:
    """What the writers of one folder's suites share."""

    invocation: int | None = None
    has_committed: bool = False


class RunWriter(RunReader):
    """Nothing is kept until `commit`."""

    def __init__(
        self, folder: Path, database: sqlite3.Connection, suite: int = FIRST_SUITE
    ) -> None:
        super().__init__(folder, database, suite)
        self._shared = _Shared()

    @property
    def _invocation(self) -> int | None:
        return self._shared.invocation

    def for_suites(self, names: Sequence[str]) -> list["RunWriter"]:
        """A writer for each. Those that are new to the run join it.

        One suite in a folder of one is taken for the same, so that a mix-up of folders is refused.
        """
        numbers = self.suite_numbers()
        if len(names) == 1 and len(numbers) <= 1:
            return [self]
        writers = [copy.copy(self) for _ in names]
        for name, writer in zip(names, writers, strict=True):
            writer.suite = numbers.setdefault(name, max(numbers.values(), default=0) + 1)
        return writers

    def commit(self) -> None:
        self._db.commit()
        self._shared.has_committed = True

    def has_kept_attempts(self) -> bool:
        query = "select 1 from attempts limit 1"
        return self._shared.has_committed and self._db.execute(query).fetchone() is not None

    def begin_invocation(self, command: str | None, git_commit: str | None) -> None:
        """Records the command that the attempts to come belong to."""
        self._shared.invocation = self._db.execute(
            "insert into invocations (started_at, command, git_commit, adjudge)"
            " values (?, ?, ?, ?)",
            (time.time(), command and redacted(well_formed(command)), git_commit, __version__),
        ).lastrowid

    def end_invocation(self, attempts: AttemptCounts, stopped: str | None) -> None:
        """One that was killed or interrupted has no end."""
        self._db.execute(
            "update invocations set ended_at = ?, made = ?, reused = ?, stopped = ? where id = ?",
            (time.time(), attempts.made, attempts.reused, stopped, self._invocation),
        )

    def set_meta(self, key: str, value: object) -> None:
        self._execute("insert or replace into meta values (?, ?, ?)", key, _json(value))

    def copy_from(self, other: RunReader) -> None:
        """Makes this suite, which must be empty, a copy of `other`."""
        if self.systems():
            raise InputError(f"{self.folder} already holds a run; use a new {option('out')}")
        for table in TABLES:
            self._copy(other, table)

    def take_plan_of(self, other: RunReader) -> None:
        """Brings a copy of `other` up to date in what that run asked, and why it stopped."""
        self._copy(other, "items")
        self._copy(other, "versions")
        self._execute("delete from wanted where suite = ?")
        self._copy(other, "wanted")
        self.set_meta(STOPPING, other.meta(STOPPING))

    def put_system(self, name: str, settings: Mapping[str, Any]) -> None:
        self._execute(
            "insert into systems (suite, name, settings) values (?, ?, ?)"
            " on conflict do update set settings = excluded.settings",
            name,
            _json(settings),
        )

    def put_version(self, system: str, settings: Mapping[str, Any], sources: Hashes) -> str:
        """Keeps these for good, and returns the version that attempts know them by."""
        stored = _json(settings), _json(sources)
        version = digest(*stored)
        statement = "insert or ignore into versions values (?, ?, ?, ?, ?)"
        self._execute(statement, system, version, *stored)
        return version

    def give_version(self, system: str, version: str) -> None:
        """To the system's attempts that have none."""
        self._db.execute(
            "update attempts set version = ? where suite = ? and system = ? and version is null",
            (version, self.suite, system),
        )

    def set_aside(self, **matching: str) -> int:
        """Moves the replies of this `system`, `item` or `version` among the earlier attempts."""
        columns = "".join(f" and {column} = ?" for column in matching)
        replies = f"from attempts where suite = ? and status != 'error'{columns}"
        self._execute(f"insert into earlier_attempts select * {replies}", *matching.values())
        key = "suite, system, item, trial"
        statement = f"delete from grades where ({key}) in (select {key} {replies})"
        self._execute(statement, *matching.values())
        return self._execute(f"delete {replies}", *matching.values()).rowcount

    def forget_system(self, name: str) -> None:
        """Removes a system that has no reply."""
        assert not self.has_replies(name)
        self._execute("delete from systems where suite = ? and name = ?", name)
        for table in ("wanted", "attempts"):
            self._execute(f"delete from {table} where suite = ? and system = ?", name)

    def put_items(self, items: Iterable[Item], prompt_hashes: Mapping[str, str]) -> None:
        self._db.executemany(
            f"insert into items ({_ITEM_COLUMNS}) values (?, ?, ?, ?, ?, ?, ?, ?)"
            " on conflict do update set"
            " cluster = excluded.cluster, tags = excluded.tags, body = excluded.body,"
            " content_hash = excluded.content_hash, question_hash = excluded.question_hash,"
            " prompt_hash = coalesce(excluded.prompt_hash, prompt_hash)",
            (
                (
                    *(self.suite, item.id, item.cluster, _json(item.tags)),
                    *(content_hash(item), question_hash(item.input), prompt_hashes.get(item.id)),
                    _json(item),
                )
                for item in items
            ),
        )

    def want(self, system: str, items: Iterable[str], trials: int) -> None:
        """Records what the run now sets out to do for `system`."""
        self._execute("delete from wanted where suite = ? and system = ?", system)
        rows = ((self.suite, system, item, trials) for item in items)
        self._db.executemany("insert into wanted values (?, ?, ?, ?)", rows)

    def add_attempt(self, attempt: Attempt) -> None:
        """Stores a new attempt, or replaces a failed one, whose usage still counts."""
        usage = attempt.usage
        said = _json((attempt.response, attempt.reasoning, attempt.transcript, attempt.state))
        self._execute(
            "insert into attempts values (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) on "
            "conflict do update set status = excluded.status, category = excluded.category, body "
            "= excluded.body, seconds = excluded.seconds + iif(category = 'timeout' and version "
            "is excluded.version, coalesce(seconds, 0), 0), served_by = excluded.served_by, "
            "response_hash = excluded.response_hash, version = excluded.version, made_at = "
            "excluded.made_at, prompt_hash = excluded.prompt_hash, invocation = "
            "excluded.invocation, input_tokens = input_tokens + excluded.input_tokens, "
            "output_tokens = output_tokens + excluded.output_tokens, cost = coalesce(cost + "
            "excluded.cost, cost, excluded.cost) where status = 'error'",
            *(attempt.system, attempt.item, attempt.trial, attempt.status, attempt.category),
            *(usage.input_tokens, usage.output_tokens, usage.cost, attempt.seconds),
            *(
                attempt.served_by and redacted(attempt.served_by),
                zlib.crc32(said.encode()),
                attempt.version,
                attempt.made_at,
            ),
            *(attempt.prompt_hash, self._invocation, _json(attempt)),
        )

    def add_grade(self, attempt: Attempt, grader: str, grade: Grade) -> None:
        answer, category, note = (
            text and redacted(well_formed(text))
            for text in (grade.answer, grade.category, grade.note)
        )
        self._execute(
            "insert or replace into grades values (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(attempt.system, attempt.item, attempt.trial, grader),
            *(grade.score, grade.status, answer, category),
            *(_json(grade.axes) if grade.axes else None, note, grade.reading),
            *(grade.scorer, isinstance(grade, PartialGrade)),
        )

    def add_grader_call(self, request_hash: str, model: str, reply: Reply) -> None:
        usage = reply.usage
        self._execute(
            "insert into grader_calls values (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(request_hash, redacted(model), usage.input_tokens, usage.output_tokens, usage.cost),
            *(time.time(), self._invocation, _json(structs.replace(reply, native=None))),
        )

    def retire_grader_call(self, request_hash: str) -> None:
        """Its cost still counts, but the same request is sent again."""
        statement = (
            "update grader_calls set request_hash = null where suite = ? and request_hash = ?"
        )
        self._execute(statement, request_hash)

    def drop_grades(self) -> int:
        return self._execute("delete from grades where suite = ?").rowcount

    def drop_grades_not_by(self, grader: str) -> int:
        """Keeps two graders' scores from ever being averaged. Returns how many were dropped."""
        statement = "delete from grades where suite = ? and grader != ?"
        return self._execute(statement, grader).rowcount

    def drop_grades_of(self, items: Collection[str]) -> None:
        self._db.executemany(
            "delete from grades where suite = ? and system = ? and item = ?",
            ((self.suite, system, item) for system in self.systems() for item in items),
        )

    def _copy(self, other: RunReader, table: str) -> None:
        """The rows of the other's suite, in their order, as rows of this one."""
        every = [name for _, name, *_ in self._db.execute(f"pragma table_info({table})")]
        columns = ", ".join(name for name in every if name != "position")
        query = f"select {columns} from {table}"
        if "suite" in every:
            query = f"select {columns.replace('suite', str(self.suite))} from {table}"
            query += f" where suite = {other.suite}" + " order by position" * ("position" in every)
        values = ", ".join("?" for _ in columns.split(","))
        statement = f"insert or ignore into {table} ({columns}) values ({values})"
        self._db.executemany(statement, other._db.execute(query))


@contextmanager
def writing(folder: Path) -> Iterator[RunWriter]:
    """Opens the run in `folder`, or starts one. A start that bad input ends is taken back.

    A run of an earlier format is migrated by the first commit.
    """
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
                database.execute("begin")
                create_tables(database)
                database.commit()
            found = format_of(database, folder)
            # A commit then survives a killed process at once, and readers never block it.
            database.execute("pragma journal_mode = wal")
            database.execute("pragma synchronous = normal")
            run = RunWriter(folder, database)
            try:
                migrate(database, found)
                yield run
            except InputError:
                if is_new and not run.has_kept_attempts():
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
