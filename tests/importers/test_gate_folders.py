import shutil
from pathlib import Path

import pytest

import adjudge

from support.command import cli


@pytest.fixture
def gate():
    """As a gate leaves it, as far as a reader of results looks."""
    Path("out/gate/maths").mkdir(parents=True)
    Path("out/gate/maths/run.db").touch()
    Path("out/gate/declared.json").write_text("{}")
    Path("out/gate/decision.json").write_text('{"gates": [{"a": 1}], "suites": [{"a": 1}]}')
    return "out/gate"


@pytest.mark.parametrize("command", ["score", "compare", "rank", "show"])
def test_a_gate_folder_is_refused_with_what_to_give_instead(gate, command):
    done = cli(command, gate)
    assert done.status == 2
    assert "holds a gate's decision; give one of its runs (out/gate/maths)" in done.err
    assert "`adjudge report out/gate --to report.html`" in done.err


def test_a_gate_without_runs_points_only_to_its_report(gate):
    shutil.rmtree(f"{gate}/maths")
    with pytest.raises(adjudge.InputError, match="decision; use `adjudge report out/gate --to"):
        adjudge.score(gate)


def test_a_gate_within_a_folder_is_left_out_with_a_warning(gate):
    Path("out/old.csv").write_text("item,score\n1,1\n")
    board = adjudge.score("out")
    assert [system.name for system in board.systems] == ["old"]
    assert any(warning.startswith(f"left out {gate}: holds a gate") for warning in board.warnings)
