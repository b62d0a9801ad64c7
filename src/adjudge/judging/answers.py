"""Loads the answers that are to be judged, with their questions."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from msgspec import structs

from adjudge.core.attachments import File
from adjudge.core.documents import as_documents
from adjudge.core.errors import InputError, some
from adjudge.core.hashing import digest
from adjudge.core.invocation import holding, option
from adjudge.core.items import Item, question_hash
from adjudge.core.media import contents_of, files_in
from adjudge.core.notices import Notice
from adjudge.core.results import SystemResults
from adjudge.core.roles import choose_roles
from adjudge.core.scores import UNNAMED
from adjudge.core.system_names import distinct_names
from adjudge.core.text import count, folded
from adjudge.files.attached import FILES_FROM
from adjudge.files.content_parts import carries_files
from adjudge.files.nested_cells import unpacked
from adjudge.files.table_formats import IN_MEMORY
from adjudge.files.table_reader import Row
from adjudge.importers.logs.log import Sample, tags_from
from adjudge.importers.options import Source, path_of
from adjudge.importers.recognition import Found, recognise
from adjudge.importers.runs import read_run
from adjudge.importers.tables.answers import AnswerTable
from adjudge.importers.tables.columns import earlier_turns
from adjudge.judging.calls import Judging, applies, stored_judgings
from adjudge.judging.cases import CONTEXT, Answer, answers_in, own_values, prompts_in, tag_of
from adjudge.judging.checklists import CHECKLIST, checklist_of
from adjudge.judging.prompts import JudgePrompt
from adjudge.judging.rubrics import PARTIAL_CREDIT, Rubric
from adjudge.store.reader import RunReader, reading
from adjudge.suites.table_conversations import Asked, asked_in
from adjudge.suites.table_files import FILES, TableFiles, folder_of

# An answer from a table or a log: its system, its row, its own context and metadata, and its files.
_Entry = tuple[str, Sample, dict[str, str], tuple[File, ...]]
_CONTEXT_COLUMNS = (
    CONTEXT,
    "contexts",
    "retrieved_context",
    "retrieved_contexts",
    "retrieval_context",
)


@dataclass
class SystemAnswers:
    """`answers` has each prompt's trials, with None for one that failed or was not made.

    `keyed` is its results on items that have a key. `notices` came with its answers.
    """

    name: str
    model: str
    source: str
    suite: str | None = None
    answers: dict[str, list[Answer | None]] = field(default_factory=dict)
    keyed: SystemResults | None = None
    truncated: int = 0
    notices: list[Notice] = field(default_factory=list)


@dataclass
class AnswersToJudge:
    """Each turn of a conversation is a prompt, with the turns before it in `extra["earlier"]`."""

    prompts: dict[str, Item] = field(default_factory=dict)
    systems: list[SystemAnswers] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    # Prompts that came again with their checklist written otherwise.
    relisted: list[Item] = field(default_factory=list)

    def add_prompt(self, prompt: Item, source: str) -> None:
        known = self.prompts.setdefault(prompt.id, prompt)
        if known.input and prompt.input:
            if question_hash(known.input) != question_hash(prompt.input):
                raise InputError(f"{source}: item {prompt.id!r} has two different questions")
            if contents_of(known.files) != contents_of(prompt.files):
                raise InputError(
                    f"{source}: item {prompt.id!r} comes with two different sets of files"
                )
            if known.target and prompt.target and known.target != prompt.target:
                raise InputError(f"{source}: item {prompt.id!r} has two different references")
        self.prompts[prompt.id] = structs.replace(
            known,
            input=known.input or prompt.input,
            target=known.target or prompt.target,
            files=known.files or prompt.files,
            extra=prompt.extra | known.extra,
        )
        if prompt.extra.get(CHECKLIST) not in (None, self.prompts[prompt.id].extra.get(CHECKLIST)):
            self.relisted.append(prompt)


def load_answers_to_judge(
    sources: Sequence[Source],
    columns: Mapping[str, str] | None = None,
    files_from: str | os.PathLike[str] | None = None,
) -> AnswersToJudge:
    if not sources:
        raise InputError("no answers were given")
    answers, named = AnswersToJudge(), dict(columns or {})
    own = {name: named.pop(name, None) for name in ("cluster", CONTEXT, CHECKLIST, FILES)}
    for source in sources:
        rows: Any = source
        path = path_of(source)
        found = recognise(path, bool(columns)) if path else Found(tables=[rows])
        answers.notices += found.notices
        for run in found.runs:
            _add_run(answers, run)
        for log in found.logs:
            entries: Iterator[_Entry] = ((log.system, entry, {}, ()) for entry in log.entries)
            for system in _add_entries(answers, str(log.path), entries):
                system.notices = log.notices_on_answers()
        for table in (AnswerTable(file, named) for file in found.tables):
            answers.notices += table.notices
            name = table.table.name
            with holding(FILES_FROM, files_from):
                home = folder_of(None if name == IN_MEMORY else name)
            files = TableFiles(table.table, own[FILES], home, [*table.table.origins, *table.wide])
            answers.notices += files.notices
            _add_entries(answers, name, _table_entries(table, own, files))
    origins = [(one.name, one.suite, one.source) for one in answers.systems]
    for one, name in zip(answers.systems, distinct_names(origins), strict=True):
        one.name = name
    return answers


def _table_entries(
    table: AnswerTable, named: Mapping[str, str | None], files: TableFiles
) -> Iterator[_Entry]:
    cluster = _column(table, named["cluster"], ["cluster"])
    context = _column(table, named[CONTEXT], _CONTEXT_COLUMNS)
    checklist = _column(table, named[CHECKLIST], [CHECKLIST])
    read = {*table.table.origins, *table.wide, cluster, *files.taken}
    others = [name for name in table.table.columns if name not in read]
    for row, system, entry in table.entries():
        asked = files.without_question(row) or files.added_to(_asked_in(row, files), row)
        entry.question, entry.target = asked.question or None, row.text("target")
        entry.history = asked.history or entry.history
        entry.cluster = cluster and row.label(cluster)
        cells = {name: row.values.get(name) for name in others}
        entry.tags = tags_from(cells)
        if checklist and (questions := row.label(checklist)):
            entry.tags[CHECKLIST] = questions
        retrieved = _context_in(row, context) or own_values(entry.context, {}).get(CONTEXT, "")
        yield system, entry, own_values((), cells) | {CONTEXT: retrieved}, asked.files


def _asked_in(row: Row, files: TableFiles) -> Asked:
    """Only for its files' sake is the question read as content parts, or as a conversation."""
    if carries_files(unpacked(row.values.get("input"))):
        return asked_in(row, files.folder, holds_messages=False)
    return Asked(row.text("input") or "", earlier_turns(row))


def _column(table: AnswerTable, named: str | None, usual: Sequence[str]) -> str | None:
    if named:
        return table.table.column(named)
    names = {folded(name): name for name in table.table.columns}
    return next(filter(None, map(names.get, map(folded, usual))), None)


def _context_in(row: Row, column: str | None) -> str:
    if not column or not (documents := as_documents(cell := row.values.get(column))):
        return ""
    return (
        (row.label(column) or "") if isinstance(cell, str) else own_values(documents, {})[CONTEXT]
    )


def _add_entries(
    answers: AnswersToJudge, source: str, entries: Iterator[_Entry]
) -> list[SystemAnswers]:
    systems: dict[str, SystemAnswers] = {}
    for name, entry, values, files in entries:
        if entry.response is None and entry.status != "error":
            raise InputError(f"{source}: holds no reply to judge for item {entry.item!r}")
        asked, shown = question_hash(entry.question or ""), [*files_in(entry.history), *files]
        item_id = entry.item or (digest(asked, contents_of(shown)) if shown else asked)[:10]
        item = Item(
            item_id,
            entry.question or "",
            entry.target,
            entry.choices,
            entry.tags,
            entry.cluster,
            history=entry.history,
            files=files,
        )
        answers.add_prompt(prompts_in(item)[0], source)
        system = systems.setdefault(name, SystemAnswers(name, name, source))
        (answer,) = answers_in(item, entry.as_attempt(name, item_id, 0))
        system.answers.setdefault(item_id, []).append(_with_values(answer, item, values))
        system.truncated += entry.status == "truncated"
    answers.systems += systems.values()
    return list(systems.values())


def _with_values(answer: Answer | None, item: Item, values: dict[str, str]) -> Answer | None:
    """Without a context of its own or its item's, it must not be lent another source's."""
    none = {} if tag_of(item, CONTEXT) else {CONTEXT: ""}
    return answer and Answer(answer.replies, none | answer.values | values)


def _add_run(answers: AnswersToJudge, folder: Path) -> None:
    every = read_run(folder).systems
    with reading(folder.parent if folder.is_file() else folder) as whole:
        if whole.is_of_verdicts() and stored_judgings(whole)[UNNAMED].judges:
            raise InputError(f"{folder}: holds verdicts; give the runs or tables of the answers")
        run, systems = _suite_to_judge(whole, every)
        is_mixed = any(s.open_ended for s in systems) and any(s.is_scored() for s in systems)
        for system in systems:
            model = str(system.settings.get("model", system.name))
            one = SystemAnswers(system.name, model, str(folder), system.suite)
            one.keyed = system if is_mixed else None
            one.notices = list(_doubts_about(system, run))
            for item in filter(None, map(run.item, system.items)):
                if is_mixed and (item.target is not None or "tests" in item.extra):
                    continue
                attempts = run.trials(system.name, item.id)
                one.truncated += sum(attempt.status == "truncated" for attempt in attempts)
                unmade = [None] * system.pending.get(item.id, 0)
                made = [answers_in(item, attempt) for attempt in attempts]
                for turn, prompt in enumerate(prompts_in(item)):
                    answers.add_prompt(prompt, str(folder))
                    given = (_with_values(turns[turn], item, {}) for turns in made)
                    one.answers[prompt.id] = [*given, *unmade]
            answers.systems.append(one)


def _doubts_about(system: SystemResults, run: RunReader) -> Iterator[Notice]:
    """Those about its answers. One about a grader's scores does not bear on a judge's."""
    for doubt in run.doubts():
        if doubt.scope.scorer is None and doubt.weighs_on(system.name, system.suite):
            yield doubt
    if lacking := system.not_attempted:
        text = f"{system.name}: has no answer to {count(lacking, 'item')} of its suite"
        yield Notice("unattempted-items", text).on(left_out=lacking)


def _suite_to_judge(
    whole: RunReader, systems: list[SystemResults]
) -> tuple[RunReader, list[SystemResults]]:
    """A run's only suite or, of several, the only one with open-ended answers."""
    if len(suites := whole.suites()) < 2:
        return whole, systems
    named = {run.meta("suite")["name"]: run for run in suites}
    open_ended = [name for name in named if any(s.open_ended for s in systems if s.suite == name)]
    if len(open_ended) != 1:
        how_many = "more than one has" if open_ended else "none has"
        raise InputError(
            f"{whole.folder}: of its suites ({some(named)}), {how_many} open-ended answers; run "
            "the one to judge into a folder of its own"
        )
    return named[open_ended[0]], [system for system in systems if system.suite == open_ended[0]]


def judgeable_prompts(
    answers: AnswersToJudge, judging: Judging, wording: JudgePrompt
) -> list[Item]:
    """Those that can be judged. What is left out goes among the answers' notices."""
    systems, warn = answers.systems, answers.notices.append
    asked = [p for p in answers.prompts.values() if any(p.id in one.answers for one in systems)]
    for one in systems:
        _check_has_questions(one, answers.prompts)
        answers.notices += [notice.on(system=one.name, suite=None) for notice in one.notices]
        if one.truncated:
            warn(
                Notice(
                    "truncated-answers",
                    f"{one.name}: {count(one.truncated, 'answer')} cut off, and judged as cut",
                )
            )
    if CONTEXT in wording.used or (judging.rubric and judging.rubric.needs_context):
        _check_has_context(answers, asked)
    if judging.rubric == PARTIAL_CREDIT:
        if bare := [prompt.id for prompt in asked if not prompt.target]:
            raise InputError(
                f"{option('rubric')} reference needs a `target` for every item, and it is missing "
                f"for {some(bare)}"
            )
    elif judging.rubric:
        asked = _where_it_applies(judging.rubric, answers, asked)
    else:
        first, second = (one.answers for one in systems)
        if lone := [p.id for p in asked if p.id not in first or p.id not in second]:
            warn(
                Notice(
                    "unpaired-items",
                    f"left out {count(len(lone), 'prompt')} that one system lacks: {some(lone)}",
                ).on(left_out=len(lone))
            )
        asked = [prompt for prompt in asked if prompt.id in first and prompt.id in second]
        if uneven := sum(len(first[p.id]) != len(second[p.id]) for p in asked):
            warn(
                Notice(
                    "unequal-trials",
                    f"on {count(uneven, 'prompt')} one system has spare trials, left unused",
                )
            )
    if not asked:
        raise InputError("the systems have no prompt in common, so there is nothing to judge")
    return asked


def _check_has_questions(system: SystemAnswers, prompts: Mapping[str, Item]) -> None:
    blank = [repr(prompt) for prompt in system.answers if not prompts[prompt].input]
    if len(blank) == len(system.answers) > 0:
        raise InputError(
            f"{system.source}: has no question for the judge to read; add an `input` column, or "
            f"name it with {option('columns', 'input=COLUMN')}"
        )
    if blank:
        raise InputError(
            f"{system.source}: the question is blank for {count(len(blank), 'item')} "
            f"({some(blank)}); fill it in, or remove those rows"
        )


def _check_has_context(answers: AnswersToJudge, asked: Sequence[Item]) -> None:
    every = (one for s in answers.systems for own in s.answers.values() for one in own if one)
    if any(one.values.get(CONTEXT) for one in every) or any(tag_of(p, CONTEXT) for p in asked):
        return
    raise InputError(
        "the judge is to read each answer's context, and none has any; have the system return "
        f"`context`, or name the table's column with {option('columns', 'context=COLUMN')}"
    )


def _where_it_applies(rubric: Rubric, answers: AnswersToJudge, asked: list[Item]) -> list[Item]:
    lacking = "checklist" if rubric.is_checklist else "retrieved context"
    for again in answers.relisted if rubric.is_checklist else ():
        if checklist_of(again) != checklist_of(answers.prompts[again.id]):
            raise InputError(f"item {again.id!r} has two different checklists")
    kept = set()
    for system in answers.systems:
        every = [(prompt, one) for prompt in asked for one in system.answers.get(prompt.id, ())]
        fitting = [prompt.id for prompt, one in every if applies(rubric, prompt, one)]
        if not fitting:
            raise InputError(
                f"{system.name}: no answer has a {lacking}, so the rubric applies to none"
            )
        if left_out := len(every) - len(fitting):
            text = f"left out {count(left_out, 'answer')} with no {lacking}"
            notice = Notice("does-not-apply", text).on(system=system.name, left_out=left_out)
            by_item = Notice("not-applicable", text)
            answers.notices.append((by_item if rubric.is_checklist else notice).about(system.name))
        kept.update(fitting)
    return [prompt for prompt in asked if prompt.id in kept]


def choose_systems(
    answers: AnswersToJudge, baseline: str | None, candidate: str | None, is_pairwise: bool
) -> None:
    """Keeps the systems that are to be judged, the baseline first."""
    by_name = {system.name: system for system in answers.systems}
    names = list(by_name)
    if names != [candidate]:
        first, others = choose_roles(names, baseline, candidate)
        names = [first, *others]
    if is_pairwise and len(names) < 2:
        raise InputError(
            f"the answers are all by {some(names)}; give a second system's, or use "
            f"{option('rubric')}"
        )
    if is_pairwise and len(names) > 2:
        raise InputError(
            f"pick two of {some(names, 10)} with {option('baseline')} and {option('candidate')}"
        )
    answers.systems = [by_name[name] for name in names]
