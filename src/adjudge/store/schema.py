"""The layout of a run folder. A change here needs a new FORMAT, and a migration to it."""

import sqlite3
from pathlib import Path

from adjudge.core.errors import InputError

FORMAT = 1
DATABASE = "run.db"
APPLICATION_ID = int.from_bytes(b"adjg")

# Long text is the last column of its table, so that reading scores never pages it in.
SCHEMA = f"""
begin;
create table meta (key text primary key, value text not null);
create table systems (name text primary key, settings text not null);
create table items (
    id text primary key, cluster text, tags text not null,
    content_hash text not null, question_hash text not null, prompt_hash text, body text not null
);
create table wanted (
    system text, item text, trials integer not null, primary key (system, item)
) without rowid;
create table attempts (
    system text not null, item text not null, trial integer not null,
    status text not null, category text,
    input_tokens integer not null, output_tokens integer not null, cost real, seconds real,
    served_by text, response_hash integer not null, body text not null,
    unique (system, item, trial)
);
create table grades (
    system text, item text, trial integer, grader text not null,
    score real, status text not null, answer text, category text, axes text, note text,
    primary key (system, item, trial)
) without rowid;
pragma application_id = {APPLICATION_ID};
pragma user_version = {FORMAT};
commit;
"""


def check_format(database: sqlite3.Connection, folder: Path) -> None:
    if database.execute("pragma application_id").fetchone()[0] != APPLICATION_ID:
        raise InputError(f"{folder / DATABASE}: not a run of adjudge")
    if (found := database.execute("pragma user_version").fetchone()[0]) > FORMAT:
        raise InputError(
            f"{folder}: the run has format {found}, and this adjudge reads up to {FORMAT}; "
            "upgrade it"
        )
