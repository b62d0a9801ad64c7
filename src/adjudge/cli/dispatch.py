"""What every command shares: groups of flags, run options, `--json`, errors and the exit status."""

import inspect
import io
import json
import os
import shlex
import sys
from collections import Counter
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any, NoReturn, TextIO, cast, get_origin

import typer
from typer.core import TyperCommand

from adjudge.core.errors import Incomplete, InputError
from adjudge.core.invocation import COMMAND_LINE, flag_of, holding
from adjudge.core.notices import Notice
from adjudge.core.secrets import note_environment
from adjudge.core.summary import Exit, Summary
from adjudge.core.text import escape_controls
from adjudge.evaluation.options import Place, from_written, options_of
from adjudge.files.decoding import decoding

_INTERRUPTED = 130
_JSON = inspect.Parameter(
    "as_json",
    inspect.Parameter.KEYWORD_ONLY,
    default=False,
    annotation=Annotated[bool, typer.Option("--json", help="Print one JSON object.")],
)


@dataclass(frozen=True)
class Flags:
    """In `Annotated[T, Flags(f)]`: the parameters of `f` become flags, and its result the value."""

    collect: Callable[..., Any]


_REPEATED: ContextVar[list[Notice]] = ContextVar("_REPEATED")


class _Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Notes each flag that takes one value and was given more: only the last counts."""
        _, _, given = self.make_parser(ctx).parse_args(args=list(args))
        times = Counter(
            flag.opts[0] for flag in given if not (flag.multiple or getattr(flag, "is_flag", True))
        )
        _REPEATED.set(
            [
                Notice(
                    "repeated-flag",
                    f"{flag} was given more than once, and only its last value is used",
                )
                for flag in times
                if times[flag] > 1
            ]
        )
        return super().parse_args(ctx, args)


class _GateCommand(_Command):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Clears the earlier decision first, so that not even a mistyped flag leaves a pass."""
        lenient = self.context_class(self, ignore_unknown_options=True, resilient_parsing=True)
        given, _, _ = self.make_parser(lenient).parse_args(args=list(args))
        plan, out = given.get("plan"), given.get("out")
        if not {"--dry-run", *ctx.help_option_names} & {*args}:
            from adjudge.gates.folder import clear_decision, folder_for

            with suppress(OSError):  # The command meets it again, and reports it.
                clear_decision(folder_for(Path(plan if isinstance(plan, str) else ""), out))
        return super().parse_args(ctx, args)


def flag_for(name: str) -> Any:
    """The flag of a run option."""
    declared = options_of()[name]
    return typer.Option(flag_of(name), metavar=declared.metavar or None, help=declared.help)


def register(app: typer.Typer, command: Callable[..., Summary], example: str) -> None:
    """A parameter `**options` of the command stands for the run options that it takes."""
    parameters: list[inspect.Parameter] = []
    groups: dict[str, Callable[..., Any]] = {}
    shared: list[str] = []
    for name, parameter in inspect.signature(command).parameters.items():
        marks = getattr(parameter.annotation, "__metadata__", ())
        if group := next((mark for mark in marks if isinstance(mark, Flags)), None):
            groups[name] = group.collect
            parameters += inspect.signature(group.collect).parameters.values()
        elif parameter.kind is parameter.VAR_KEYWORD:
            shared += options_of(cast(Place, command.__name__))
            parameters += map(_as_parameter, shared)
        else:
            parameters.append(parameter)
    parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (*parameters, _JSON)]

    def called(values: dict[str, Any]) -> Summary:
        note_environment()
        with decoding(values.get("encoding")):
            for name, collect in groups.items():
                flags = inspect.signature(collect).parameters
                values[name] = collect(**{flag: values.pop(flag) for flag in flags})
            written = {name: _as_written(name, values.pop(name)) for name in shared}
            # Whatever the user's own Python prints must not end up in the result.
            with redirect_stdout(sys.stderr):
                return command(**values, **from_written(written, Path()))

    def invoke(as_json: bool, **values: Any) -> None:
        with holding(COMMAND_LINE, shlex.join(["adjudge", *sys.argv[1:]])):
            summary = _caught(partial(called, values), as_json)
            summary.notify(*_REPEATED.get())
            _emit(summary, as_json)
        raise typer.Exit(summary.exit_status)

    invoke.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    invoke.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    # "\b" keeps the example's lines from being wrapped.
    epilog = "\b\nExample:\n" + "\n".join(f"  {line}" for line in example.splitlines())
    kind = _GateCommand if command.__name__ == "gate" else _Command
    about = inspect.getdoc(command) or ""
    # Given whole, a summary is wrapped in the list of commands, and never cut off.
    summary = " ".join(about.partition("\n\n")[0].split())
    app.command(command.__name__, help=about, short_help=summary, epilog=epilog, cls=kind)(invoke)


def _is_mapping(name: str) -> bool:
    return get_origin(options_of()[name].written) is dict


def _as_parameter(name: str) -> inspect.Parameter:
    declared = options_of()[name]
    kind: Any = list[str] if get_origin(declared.written) else declared.written
    annotation = Annotated[kind | None, flag_for(name)]
    return _JSON.replace(name=name, default=declared.default, annotation=annotation)


def _as_written(name: str, value: Any) -> Any:
    return key_values(flag_of(name), value) if _is_mapping(name) else value


def _caught(command: Callable[[], Summary], as_json: bool) -> Summary:
    try:
        return command()
    except InputError as error:
        _stop(f"error: {error}", Exit.BAD_INPUT)
    except Incomplete as error:
        if as_json:
            summary = error.summary or Summary()
            summary.set_notices([Notice("stopped", str(error))])
            _print_json(summary)
        _stop(f"error: {error}", Exit.INCOMPLETE)
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        _stop(f"error: {where}{error.strerror or error}", Exit.BAD_INPUT)
    except KeyboardInterrupt:
        _stop("Interrupted. Whatever was stored is kept for the same command.", _INTERRUPTED)


def _emit(summary: Summary, as_json: bool) -> None:
    if as_json:
        _print_json(summary)
    else:
        from adjudge.reporting.terminal import print_blocks
        from adjudge.reporting.views import view

        if not sys.stdout.closed and sys.stdout.isatty():
            print_blocks(view(summary))
        else:
            # Left to itself, rich answers a closed pipe with exit status 1: a failed gate.
            page = _Page()
            print_blocks(view(summary), page)
            _write(sys.stdout, page.getvalue())
    for warning in summary.warnings:
        _say(f"warning: {warning}")


class _Page(io.StringIO):
    @property
    def encoding(self) -> str:  # type: ignore[override]
        return sys.stdout.encoding


def _print_json(summary: Summary) -> None:
    # Escaped to ASCII, so that it is escape_controls in a terminal and valid in any encoding.
    _write(sys.stdout, json.dumps(summary.to_dict(), indent=2) + "\n")


def _say(message: str) -> None:
    _write(sys.stderr, escape_controls(message).replace("\n", " ") + "\n")


def _write(stream: TextIO, text: str) -> None:
    if stream.closed:
        return
    try:
        stream.write(text)
        stream.flush()
    except OSError as error:
        # Python would try what is left in the buffer again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        if stream is sys.stdout and not isinstance(error, BrokenPipeError):
            _stop(f"error: standard output: {error.strerror}", Exit.BAD_INPUT)


def _stop(message: str, status: int) -> NoReturn:
    _say(message)
    raise typer.Exit(status)


def key_values(flag: str, given: list[str] | None) -> dict[str, str]:
    pairs = {}
    for text in given or ():
        key, equals, value = text.partition("=")
        if not equals or not key.strip():
            raise InputError(f"{flag} takes KEY=VALUE, not {text!r}")
        pairs[key.strip()] = value
    return pairs
