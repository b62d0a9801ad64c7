"""Reads a run folder, also while it is being written."""

import sqlite3
import weakref
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import msgspec

from adjudge.core.attempts import Attempt, Grade
from adjudge.core.errors import InputError
from adjudge.core.items import Item
from adjudge.core.results import ItemInfo, Outcome
from adjudge.store.schema import DATABASE, check_format

_ATTEMPT = msgspec.json.Decoder(Attempt).decode
_ITEM = msgspec.json.Decoder(Item).decode
_JSON = msgspec.json.Decoder().decode
_GRADE_COLUMNS = "g.score, g.status, g.answer, g.category, g.note, g.axes"
_JOINED = "attempts a left join grades g using (system, item, trial)"


class RunReader:
    def __init__(self, folder: Path, database: sqlite3.Connection) -> None:
        self.folder = folder
        self._db = database

    def meta(self, key: str) -> Any:
        row = self._db.execute("select value from meta where key = ?", (key,)).fetchone()
        return _JSON(row[0]) if row else None

    def systems(self) -> dict[str, dict[str, Any]]:
        """Each system's settings, in the order in which they joined the run."""
        rows = self._db.execute("select name, settings from systems order by rowid")
        return {name: _JSON(settings) for name, settings in rows}

    def item(self, item_id: str) -> Item | None:
        row = self._db.execute("select body from items where id = ?", (item_id,)).fetchone()
        return _ITEM(row[0]) if row else None

    def item_infos(self) -> dict[str, ItemInfo]:
        query = "select id, cluster, tags, content_hash, question_hash from items order by rowid"
        shared_tags: dict[str, dict[str, str]] = {}
        return {
            item: ItemInfo(cluster, shared_tags.setdefault(tags, _JSON(tags)), content, question)
            for item, cluster, tags, content, question in self._db.execute(query)
        }

    def answered_items(self) -> dict[str, tuple[str, str | None]]:
        """The content hash and prompt hash of each item that has a reply."""
        rows = self._db.execute(
            "select id, content_hash, prompt_hash from items"
            " where id in (select item from attempts where status != 'error')"
        )
        return {item: (content, prompt) for item, content, prompt in rows}

    def attempted_items(self) -> set[str]:
        return {item for (item,) in self._db.execute("select distinct item from attempts")}

    def ungraded(self) -> int:
        query = f"select count(*) from {_JOINED} where a.status != 'error' and g.score is null"
        return int(self._db.execute(query).fetchone()[0])

    def awaiting_grades(self, system: str) -> Iterator[str]:
        """The item id of each reply that a command cut short has left without a grade."""
        query = (
            f"select item from {_JOINED}"
            " where system = ? and g.status is null and a.status != 'error'"
        )
        return (item for (item,) in self._db.execute(query, (system,)))

    def has_replies(self, system: str) -> bool:
        query = "select 1 from attempts where system = ? and status != 'error' limit 1"
        return self._db.execute(query, (system,)).fetchone() is not None

    def wanted(self, system: str) -> dict[str, int]:
        """How many trials of each item the run set out to make."""
        return dict(self._db.execute("select item, trials from wanted where system = ?", (system,)))

    def outcomes(self, system: str) -> Iterator[tuple[str, Outcome]]:
        """Item id and outcome of each attempt that has failed or been graded, in trial order."""
        rows = self._db.execute(
            "select item, trial, g.score, coalesce(g.status, a.status), g.answer,"
            " coalesce(g.category, a.category), g.axes, input_tokens, output_tokens, cost, seconds"
            f" from {_JOINED} where system = ? and (g.status is not null or a.status = 'error')"
            " order by item, trial",
            (system,),
        )
        # A million outcomes hold few distinct words and scores, so they share one copy of each.
        one = dict[Any, Any]().setdefault
        for item, trial, score, status, answer, category, axes, *usage in rows:
            words = one(status, status), one(answer, answer), one(category, category)
            yield item, Outcome(trial, one(score, score), *words, axes and _JSON(axes), *usage)

    def trials(self, system: str, item: str) -> list[tuple[Attempt, Grade | None]]:
        rows = self._db.execute(
            f"select a.body, {_GRADE_COLUMNS} from {_JOINED}"
            " where system = ? and item = ? order by trial",
            (system, item),
        )
        return [(_ATTEMPT(body), _grade(*grade)) for body, *grade in rows]

    def standing(self, system: str, item: str, grader: str) -> dict[int, Grade | None]:
        """The trials that have a reply, each with its grade if this grader has given one."""
        rows = self._db.execute(
            f"select trial, g.grader, {_GRADE_COLUMNS} from {_JOINED}"
            " where system = ? and item = ? and a.status != 'error'",
            (system, item),
        )
        return {
            trial: _grade(*grade) if graded_by == grader and grade[1] != "error" else None
            for trial, graded_by, *grade in rows
        }

    def attempt(self, system: str, item: str, trial: int) -> Attempt | None:
        query = "select body from attempts where system = ? and item = ? and trial = ?"
        row = self._db.execute(query, (system, item, trial)).fetchone()
        return _ATTEMPT(row[0]) if row else None

    def attempts(self) -> Iterator[Attempt]:
        """Every attempt, system by system."""
        for system in self.systems():
            query = "select body from attempts where system = ? order by item, trial"
            yield from (_ATTEMPT(body) for (body,) in self._db.execute(query, (system,)))

    def spent(self) -> float:
        return float(self._db.execute("select total(cost) from attempts").fetchone()[0])

    def served_by(self, system: str) -> list[str]:
        query = "select distinct served_by from attempts where system = ? and served_by is not null"
        return sorted(name for (name,) in self._db.execute(query, (system,)))

    def repeated_items(self, system: str) -> tuple[int, int]:
        """How many items have several replies, and for how many of those they are all the same."""
        repeated, identical = self._db.execute(
            "select count(*), total(same) from (select min(response_hash) = max(response_hash) same"
            " from attempts where system = ? and status != 'error'"
            " group by item having count(*) > 1)",
            (system,),
        ).fetchone()
        return repeated, int(identical)

    def commonest_failure(self, system: str) -> str | None:
        row = self._db.execute(
            "select coalesce(g.note, json_extract(a.body, '$.note')) cause"
            f" from {_JOINED} where system = ? and 'error' in (a.status, g.status)"
            " group by cause order by count(*) desc limit 1",
            (system,),
        ).fetchone()
        return row[0] if row else None


def _grade(
    score: float | None, status: Any, answer: str, category: str, note: str, axes: str | None
) -> Grade | None:
    if status is None:
        return None
    return Grade(score, status, answer, category, note, _JSON(axes) if axes else None)


@contextmanager
def reading(folder: Path) -> Iterator[RunReader]:
    """The run as it stood when first read, however a writer goes on."""
    with readable(folder), closing(_connect(folder)) as database:
        database.execute("begin")
        check_format(database, folder)
        yield RunReader(folder, database)


def kept_open(folder: Path) -> RunReader:
    """For many small look-ups in a run already read. It holds no lock between them."""
    database = _connect(folder)
    reader = RunReader(folder, database)
    weakref.finalize(reader, database.close)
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
