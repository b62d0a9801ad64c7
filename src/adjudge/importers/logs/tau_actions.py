"""The actions that a task of tau-bench expects, beside those that the agent took."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypedDict

from adjudge.core.messages import Message

# tau-bench compares only the database, which tools with these names leave alone.
_HARMLESS = ("get_", "find_", "list_", "search_", "calculate", "think", "transfer_to_human")


class ActionRow(TypedDict):
    """Either side may be empty. `matters` is true if the two could leave different databases."""

    name: str
    expected: dict[str, Any] | None
    actual: dict[str, Any] | None
    differing: list[str]
    outcome: str
    matters: bool


@dataclass(eq=False)
class _Call:
    name: str
    arguments: dict[str, Any]
    failed: bool = False


def action_rows(actions: Sequence[dict[str, Any]], turns: Sequence[Message]) -> list[ActionRow]:
    """Each expected action with the call most like it, and then other calls that changed things."""
    expected = [_Call(a["name"], a.get("kwargs") or {}) for a in actions if a["name"] != "respond"]
    left = list(_calls(turns))
    alike = [(want, call) for want in expected for call in left if want.name == call.name]
    partners: dict[_Call, _Call] = {}
    for want, call in sorted(alike, key=lambda two: (two[1].failed, len(_differing(*two)))):
        if want not in partners and call in left:
            partners[want] = call
            left.remove(call)
    extra = [call for call in left if not call.failed and not call.name.startswith(_HARMLESS)]
    return [*(_row(want, partners.get(want)) for want in expected), *map(_unexpected, extra)]


def _calls(turns: Sequence[Message]) -> Iterator[_Call]:
    # Ids recur within an episode, so a result belongs to the latest call with its id.
    waiting: dict[str | None, _Call] = {}
    for turn in turns:
        waiting |= {call.id: _Call(*call.as_history()) for call in turn.tool_calls}
        if turn.role == "tool" and (call := waiting.pop(turn.tool_call_id, None)):
            call.failed = turn.is_error
            yield call


def _differing(want: _Call, call: _Call) -> list[str]:
    names = want.arguments | call.arguments
    return [name for name in names if want.arguments.get(name) != call.arguments.get(name)]


def _row(want: _Call, call: _Call | None) -> ActionRow:
    differing = _differing(want, call) if call else []
    if call is None:
        fault = "not called"
    elif call.failed:
        fault = "the tool gave an error"
    else:
        fault = f"differs in {', '.join(differing)}" if differing else ""
    is_harmless = want.name.startswith(_HARMLESS)
    if fault and is_harmless:
        fault += ", which changes nothing"
    return ActionRow(
        name=want.name,
        expected=want.arguments,
        actual=call.arguments if call else None,
        differing=differing,
        outcome=fault or "as expected",
        matters=bool(fault) and not is_harmless,
    )


def _unexpected(call: _Call) -> ActionRow:
    return ActionRow(
        name=call.name,
        expected=None,
        actual=call.arguments,
        differing=[],
        outcome="not expected",
        matters=True,
    )
