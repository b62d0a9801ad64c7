"""Reads a run folder, also while it is being written."""

import sqlite3
import weakref
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec

from adjudge.core.attempts import Attempt, Grade
from adjudge.core.errors import InputError, unknown
from adjudge.core.file_watch import Hashes
from adjudge.core.items import Item
from adjudge.core.messages import Reply
from adjudge.core.outcomes import Outcome
from adjudge.core.results import ItemInfo, as_class
from adjudge.store.migrations import view_as_current
from adjudge.store.schema import DATABASE, FIRST_SUITE, format_of

_ATTEMPT = msgspec.json.Decoder(Attempt).decode
_ITEM = msgspec.json.Decoder(Item).decode
_JSON = msgspec.json.Decoder().decode
_GRADE_COLUMNS = "g.score, g.status, g.answer, g.category, g.note, g.axes, g.reading"
_ATTEMPTS = "attempts where suite = ?"
_GRADED = """attempts a left join grades g
    on (g.suite, g.system, g.item, g.trial) = (a.suite, a.system, a.item, a.trial)
    where a.suite = ?"""


class RunReader:
    """One suite of a run."""

    def __init__(
        self, folder: Path, database: sqlite3.Connection, suite: int = FIRST_SUITE
    ) -> None:
        self.folder = folder
        self.suite = suite
        self._db = database

    def suites(self) -> list["RunReader"]:
        """Every suite of the run, in the order in which they joined it."""
        rows = self._db.execute("select distinct suite from systems order by suite")
        return [RunReader(self.folder, self._db, suite) for (suite,) in rows.fetchall()]

    def suite_numbers(self) -> dict[str, int]:
        """By the name of each suite of the run."""
        query = "select json_extract(value, '$.name'), suite from meta where key = 'suite'"
        return dict(self._db.execute(f"{query} order by suite"))

    def suite_named(self, name: str) -> "RunReader":
        """A run of one suite is taken to be of that one, whatever its name."""
        numbers = self.suite_numbers()
        if len(numbers) > 1 and name not in numbers:
            raise InputError(f"{self.folder}: {unknown('suite', name, numbers)}")
        return RunReader(self.folder, self._db, numbers.get(name, FIRST_SUITE))

    def meta(self, key: str) -> Any:
        row = self._execute("select value from meta where suite = ? and key = ?", key).fetchone()
        return _JSON(row[0]) if row else None

    def systems(self) -> dict[str, dict[str, Any]]:
        """Each system's settings, in the order in which they joined the run."""
        rows = self._execute("select name, settings from systems where suite = ? order by position")
        return {name: _JSON(settings) for name, settings in rows}

    def item(self, item_id: str) -> Item | None:
        row = self._execute("select body from items where suite = ? and id = ?", item_id).fetchone()
        return _ITEM(row[0]) if row else None

    def item_infos(self) -> dict[str, ItemInfo]:
        # The + has SQLite scan in order, and not sort.
        rows = self._execute(
            "select id, cluster, tags, content_hash, question_hash, json_extract(body, '$.target')"
            " from items where +suite = ? order by position"
        )
        shared_tags: dict[str, dict[str, str]] = {}
        return {
            item: ItemInfo(
                cluster,
                shared_tags.setdefault(tags, _JSON(tags)),
                content,
                question,
                as_class(target),
            )
            for item, cluster, tags, content, question, target in rows
        }

    def answered_items(self) -> dict[str, tuple[str, str | None]]:
        """The content hash and prompt hash of each item that has a reply."""
        rows = self._execute(
            "select id, content_hash, prompt_hash from items where suite = ?"
            f" and id in (select item from {_ATTEMPTS} and status != 'error')",
            self.suite,
        )
        return {item: (content, prompt) for item, content, prompt in rows}

    def prompt_hashes(self, system: str) -> Iterator[tuple[str, str | None]]:
        """The item and the prompt hash of each of the system's replies."""
        query = f"select item, prompt_hash from {_ATTEMPTS} and system = ? and status != 'error'"
        return self._execute(query, system)

    def attempted_items(self) -> set[str]:
        return {item for (item,) in self._execute(f"select distinct item from {_ATTEMPTS}")}

    def replies(self) -> int:
        return int(self._value(f"select count(*) from {_ATTEMPTS} and status != 'error'"))

    def ungraded(self) -> int:
        query = f"select count(*) from {_GRADED} and a.status != 'error' and g.score is null"
        return int(self._value(query))

    def awaiting_grades(self, system: str) -> Iterator[str]:
        """The item id of each reply that a command cut short has left without a grade."""
        rows = self._execute(
            f"select a.item from {_GRADED}"
            " and a.system = ? and g.status is null and a.status != 'error'",
            system,
        )
        return (item for (item,) in rows)

    def has_replies(self, system: str) -> bool:
        query = f"select 1 from {_ATTEMPTS} and system = ? and status != 'error' limit 1"
        return self._value(query, system) is not None

    def wanted(self, system: str) -> dict[str, int]:
        """How many trials of each item the run set out to make."""
        query = "select item, trials from wanted where suite = ? and system = ?"
        return dict(self._execute(query, system))

    def outcomes(self, system: str) -> Iterator[tuple[str, Outcome]]:
        """Item id and outcome of each attempt that has failed or been graded, in trial order."""
        rows = self._execute(
            "select a.item, a.trial, g.score, coalesce(g.status, a.status), g.answer,"
            " coalesce(g.category, a.category), g.axes, version, made_at, reading,"
            f" input_tokens, output_tokens, cost, seconds from {_GRADED} and a.system = ?"
            " and (g.status is not null or a.status = 'error') order by a.item, a.trial",
            system,
        )
        # A million outcomes hold few distinct words, so they share one copy of each.
        one = dict[Any, Any]().setdefault
        for (
            item,
            trial,
            score,
            status,
            answer,
            category,
            axes,
            version,
            made_at,
            how,
            *usage,
        ) in rows:
            words = status, one(answer, answer), one(category, category)
            outcome = Outcome(trial, score, *words, axes and _JSON(axes), *usage)
            outcome.version, outcome.made_at = one(version, version), made_at
            outcome.reading = one(how, how)
            yield item, outcome

    def trials(self, system: str, item: str) -> list[tuple[Attempt, Grade | None]]:
        rows = self._execute(
            f"select a.body, {_GRADE_COLUMNS} from {_GRADED}"
            " and a.system = ? and a.item = ? order by a.trial",
            system,
            item,
        )
        return [(_ATTEMPT(body), _grade(*grade)) for body, *grade in rows]

    def stored_grades(self, system: str, item: str, grader: str) -> dict[int, Grade | None]:
        """The trials that have a reply, each with its grade if this grader has given one."""
        rows = self._execute(
            f"select a.trial, iif(is_partial, null, g.grader), {_GRADE_COLUMNS} from {_GRADED}"
            " and a.system = ? and a.item = ? and a.status != 'error'",
            system,
            item,
        )
        return {
            trial: _grade(*grade) if graded_by == grader and grade[1] != "error" else None
            for trial, graded_by, *grade in rows
        }

    def attempt(self, system: str, item: str, trial: int) -> Attempt | None:
        query = f"select body from {_ATTEMPTS} and system = ? and item = ? and trial = ?"
        body = self._value(query, system, item, trial)
        return _ATTEMPT(body) if body else None

    def attempts(self) -> Iterator[Attempt]:
        """Every attempt, system by system."""
        query = f"select body from {_ATTEMPTS} and system = ? order by item, trial"
        for system in self.systems():
            yield from (_ATTEMPT(body) for (body,) in self._execute(query, system))

    def spent(self) -> float:
        """On all the suites together."""
        query = """select total(cost) from (
            select cost from attempts union all select cost from grader_calls
            union all select cost from earlier_attempts where status != 'error')"""
        return float(self._db.execute(query).fetchone()[0])

    def versions(self, system: str) -> dict[str, tuple[dict[str, Any], Hashes]]:
        """The settings and the source files of each version that the system has had."""
        query = "select version, settings, sources from versions where suite = ? and system = ?"
        rows = self._execute(query, system)
        return {
            version: (_JSON(settings), _JSON(files or "{}")) for version, settings, files in rows
        }

    def replies_by_version(self, system: str) -> dict[str | None, int]:
        query = f"select version, count(*) from {_ATTEMPTS} and system = ? and status != 'error'"
        return dict(self._execute(f"{query} group by version", system))

    def oldest_reply(self, systems: Iterable[str]) -> str | None:
        """When it was made, in ISO 8601; None if no time is on record."""
        query = f"select min(made_at) from {_ATTEMPTS} and system = ? and status != 'error'"
        times = [made for system in systems if (made := self._value(query, system))]
        return datetime.fromtimestamp(min(times), UTC).isoformat("T", "seconds") if times else None

    def earlier_exceptions(self, system: str) -> list[tuple[str, str | None, str]]:
        """The item, version and cause of each attempt that raised, and was then asked again."""
        return self._execute(
            "select item, version, json_extract(body, '$.note') from earlier_attempts"
            " where suite = ? and system = ? and status = 'error' and category = 'exception'",
            system,
        ).fetchall()

    def grader_call(self, request_hash: str) -> Reply | None:
        query = "select body from grader_calls where suite = ? and request_hash = ?"
        body = self._value(query, request_hash)
        return msgspec.json.decode(body, type=Reply) if body else None

    def grader_usage(self) -> list[tuple[str, int, int, float | None]]:
        """The tokens in, tokens out and cost of each model that graders have asked."""
        return self._execute(
            "select model, sum(input_tokens), sum(output_tokens), sum(cost) from grader_calls"
            " where suite = ? group by model"
        ).fetchall()

    def scorer(self) -> str | None:
        """The name of the main score, if the grades give one."""
        query = "select scorer from grades where suite = ? and scorer is not null limit 1"
        name: str | None = self._value(query)
        return name

    def partial_grades(self, system: str) -> tuple[int, str | None]:
        """How many grades lack a named score, and the note of one."""
        query = "select count(*), note from grades where suite = ? and system = ? and is_partial"
        number, note = self._execute(query, system).fetchone()
        return number, note

    def served_by(self, system: str) -> list[str]:
        query = f"select distinct served_by from {_ATTEMPTS} and system = ?"
        return sorted(name for (name,) in self._execute(query, system) if name is not None)

    def repeated_items(self, system: str) -> tuple[int, int]:
        """How many items have several replies, and for how many of those they are all the same."""
        repeated, identical = self._execute(
            "select count(*), total(same) from (select min(response_hash) = max(response_hash) same"
            f" from {_ATTEMPTS} and system = ? and status != 'error'"
            " group by item having count(*) > 1)",
            system,
        ).fetchone()
        return repeated, int(identical)

    def commonest_failure(self, system: str) -> str | None:
        cause: str | None = self._value(
            "select coalesce(g.note, json_extract(a.body, '$.note')) cause"
            f" from {_GRADED} and a.system = ? and 'error' in (a.status, g.status)"
            " group by cause order by count(*) desc limit 1",
            system,
        )
        return cause

    def _execute(self, statement: str, *values: object) -> sqlite3.Cursor:
        """The statement's first parameter is the suite."""
        return self._db.execute(statement, (self.suite, *values))

    def _value(self, query: str, *values: object) -> Any:
        row = self._execute(query, *values).fetchone()
        return row[0] if row else None


def _grade(
    score: float | None,
    status: Any,
    answer: str,
    category: str,
    note: str,
    axes: str | None,
    how: Any,
) -> Grade | None:
    if status is None:
        return None
    return Grade(score, status, answer, category, note, _JSON(axes) if axes else None, how)


@contextmanager
def reading(folder: Path, suite: int = FIRST_SUITE) -> Iterator[RunReader]:
    """The run as it stood when first read, however a writer goes on."""
    with readable(folder), closing(_connect(folder)) as database:
        database.execute("begin")
        view_as_current(database, format_of(database, folder))
        yield RunReader(folder, database, suite)


def kept_open(folder: Path, suite: int = FIRST_SUITE) -> RunReader:
    """For many small look-ups in a run already read. It holds no lock between them."""
    database = _connect(folder)
    reader = RunReader(folder, database, suite)
    weakref.finalize(reader, database.close)
    with readable(folder):
        view_as_current(database, format_of(database, folder))
    return reader


@contextmanager
def readable(folder: Path) -> Iterator[None]:
    """Turns the errors of a damaged run into one that names it."""
    try:
        yield
    except (sqlite3.DatabaseError, msgspec.DecodeError) as error:
        raise InputError(f"{folder}: the run cannot be read ({error})") from error


def _connect(folder: Path) -> sqlite3.Connection:
    address = f"{(folder / DATABASE).resolve().as_uri()}?mode=ro"
    return sqlite3.connect(address, uri=True, isolation_level=None, check_same_thread=False)
