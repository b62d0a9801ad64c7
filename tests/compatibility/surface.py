"""Lists everything that a program may be written against. Run it to add to `surface.txt`."""

import inspect
import typing
from pathlib import Path

import msgspec
import msgspec.inspect as types
import typer

import adjudge
from adjudge.cli.main import build
from adjudge.core.summary import Exit
from adjudge.evaluation.options import options_of
from adjudge.gates.plan import Gate, Plan, StoredSystem, SuiteMeasured, SuiteToRun
from adjudge.importers.options import ReadOptions
from adjudge.suites.loading import BENCHMARKS

SNAPSHOT = Path(__file__).with_name("surface.txt")
NOT_MADE = (adjudge.Summary, adjudge.InputError, adjudge.Incomplete, adjudge.ToolError)


def surface():
    commands = typer.main.get_command(build()).commands
    lines = [f"exit {status.value} {status.name}" for status in Exit]
    for module in (adjudge, adjudge.stats):
        for name in module.__all__:
            lines += python_names(f"python {module.__name__}.{name}", getattr(module, name))
    for name, command in commands.items():
        for flag in command.params:
            written = flag.opts[0] if flag.param_type_name == "option" else "ARGUMENT"
            lines += with_default(
                f"flag {name} {written}{' required' * flag.required}", flag.default
            )
        function = adjudge.list_suites if name == "suites" else getattr(adjudge, name)
        returned = typing.get_type_hints(function)["return"]
        for summary in typing.get_args(returned) or [returned]:
            lines += keys(f"json {name} ", types.type_info(summary))
    for name in BENCHMARKS.names():
        lines += python_names(f"suite {name}", BENCHMARKS.find(name))
    lines += (f"python reading({option}=)" for option in ReadOptions.__annotations__)
    for table in (Plan, Gate, StoredSystem, SuiteMeasured):
        for key in msgspec.structs.fields(table):
            lines += with_default(f"plan {table.__name__} {key.name}", key.default)
    lines.append("plan Gate scorer")  # It is read as `axis`.
    lines += (f"plan SuiteToRun {key}" for key in SuiteToRun.plan_keys())
    for key, option in options_of("plan").items():
        lines += with_default(f"plan SuiteToRun {key}", option.default)
    return set(lines)


def python_names(name, value):
    yield name
    # Results are promised by their JSON keys. Nobody makes one.
    if inspect.ismodule(value) or (inspect.isclass(value) and issubclass(value, NOT_MADE)):
        return
    if value in (adjudge.Grader, adjudge.Provider, adjudge.Session, adjudge.Suite):
        for member, content in vars(value).items():
            if not member.startswith("_"):
                is_method = inspect.isfunction(content)
                yield from (
                    python_names(f"{name}.{member}", content) if is_method else [f"{name}.{member}"]
                )
    if value is adjudge.Session:
        return
    for place, parameter in enumerate(inspect.signature(value).parameters.values()):
        position = f"{place}: " if parameter.kind == parameter.POSITIONAL_OR_KEYWORD else ""
        default = "" if parameter.default is parameter.empty else "="
        yield from with_default(f"{name}({position}{parameter.name}{default})", parameter.default)


def with_default(line, default):
    yield line
    if isinstance(default, str | int | float | tuple | None):
        yield f"default {line}: {default!r}"


def keys(path, kind, within=(adjudge.stats.Estimate,)):
    """Every key under `path`. An estimate's own are listed once, among the Python names."""
    if hasattr(kind, "fields") and kind.cls not in within:
        for field in kind.fields:
            yield path + field.encode_name
            yield from keys(f"{path}{field.encode_name}.", field.type, (*within, kind.cls))
    inner = [getattr(kind, name, None) for name in ("type", "item_type", "value_type")]
    for part in filter(None, (*inner, *getattr(kind, "types", ()))):
        yield from keys(path, part, within)


def promised():
    return set(SNAPSHOT.read_text().splitlines()) if SNAPSHOT.exists() else set()


if __name__ == "__main__":
    SNAPSHOT.write_text("".join(f"{line}\n" for line in sorted(promised() | surface())))
