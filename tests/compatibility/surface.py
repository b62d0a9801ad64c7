"""Lists everything that a program may be written against. Run it to add to `surface.txt`."""

import inspect
import typing
from importlib import import_module
from pathlib import Path

import msgspec.inspect as types
import typer

import adjudge
from adjudge.cli.main import build
from adjudge.core.summary import Exit
from adjudge.gates.plan import Gate, Plan, SuiteMeasured, SuiteToRun
from adjudge.importers.options import ReadOptions
from adjudge.suites.loading import benchmark_names

SNAPSHOT = Path(__file__).with_name("surface.txt")


def surface():
    commands = typer.main.get_command(build()).commands
    lines = [f"exit {status.value} {status.name}" for status in Exit]
    for module in (adjudge, adjudge.stats):
        for name in module.__all__:
            lines += python_names(f"python {module.__name__}.{name}", getattr(module, name))
    for name, command in commands.items():
        for flag in command.params:
            written = flag.opts[0] if flag.param_type_name == "option" else "ARGUMENT"
            lines.append(f"flag {name} {written}{' required' * flag.required}")
        returned = typing.get_type_hints(getattr(adjudge, name))["return"]
        for summary in typing.get_args(returned) or [returned]:
            lines += keys(f"json {name} ", types.type_info(summary))
    for name in benchmark_names():
        module = import_module(f"adjudge.suites.benchmarks.{name.replace('-', '_')}")
        lines += python_names(f"suite {name}", module.build)
    lines += (f"python reading({option}=)" for option in ReadOptions.__annotations__)
    for table in (Plan, Gate, SuiteToRun, SuiteMeasured):
        lines += (f"plan {table.__name__} {key}" for key in table.__struct_encode_fields__)
    return set(lines)


def python_names(name, value):
    yield name
    if inspect.ismodule(value) or (inspect.isclass(value) and issubclass(value, Exception)):
        return
    for place, parameter in enumerate(inspect.signature(value).parameters.values()):
        position = f"{place}: " if parameter.kind == parameter.POSITIONAL_OR_KEYWORD else ""
        default = "" if parameter.default is parameter.empty else "="
        yield f"{name}({position}{parameter.name}{default})"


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
