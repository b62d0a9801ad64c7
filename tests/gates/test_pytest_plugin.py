"""`pytest --gates`, in a pytest of its own."""

import os
import subprocess
import sys
from pathlib import Path

import adjudge

PLAN = """
candidate = "new"
[systems.new]
model = "app.py:answer"
[suites.sums]
suite = "items.csv"
grader = "exact"
"""
APP = """
def answer(prompt):
    with open("calls", "a") as calls:
        calls.write("x")
    if prompt == {failing!r}:
        raise RuntimeError("down")
    return "yes" if int(prompt) < 30 else "no"
"""


def write(failing=None, **bounds):
    """The system gets 30 of 40."""
    Path("items.csv").write_text("input,target\n" + "".join(f"{n},yes\n" for n in range(40)))
    Path("app.py").write_text(APP.format(failing=failing))
    gates = (
        f'[[gates]]\nname = "{name}"\nsuite = "sums"\nat_least = {bound}\n'
        for name, bound in bounds.items()
    )
    Path("plan.toml").write_text(PLAN + "".join(gates))


def run_pytest(*flags):
    ended = subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "adjudge.pytest_plugin", "-v", *flags],
        env=os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
    )
    return ended.returncode, ended.stdout + ended.stderr


def test_each_gate_is_a_test_and_the_plan_runs_once():
    write(low=0.3, close=0.75, high=0.99)
    status, out = run_pytest("--gates", "plan.toml")
    assert status == 1
    for line in ("low PASSED", "close FAILED", "high FAILED"):
        assert f"plan.toml::{line}" in out
    assert "\ninconclusive: " in out and "\nfail: " in out and "75.0%" in out
    assert Path("calls").read_text() == "x" * 40


def test_an_edited_system_is_asked_again():
    write(low=0.3)
    assert adjudge.gate("plan.toml")
    Path("app.py").write_text("def answer(prompt): return 'no'")
    status, out = run_pytest("--gates", "plan.toml")
    assert status == 1 and "\nfail: 0.0%" in out


def test_gates_are_selected_like_other_tests():
    write(low=0.3, high=0.99)
    Path("test_other.py").write_text("def test_low(): pass")
    status, out = run_pytest("--gates", "plan.toml", "-k", "low")
    assert status == 0 and "2 passed, 1 deselected" in out


def test_a_gate_that_passes_on_an_incomplete_run_is_not_green():
    write(failing="7", low=0.3)
    status, out = run_pytest("--gates", "plan.toml")
    assert status == 1 and "incomplete: 1 of the attempts on sums" in out
    assert "adjudge warnings" in out


def test_a_bad_plan_is_an_error_before_any_call():
    write(low='"much"')
    status, out = run_pytest("--gates", "plan.toml")
    assert status == 2 and "at_least" in out and "Traceback" not in out
    assert not Path("calls").exists()


def test_without_a_plan_nothing_heavy_is_imported():
    Path("test_other.py").write_text(
        "import sys\ndef test_it():\n"
        "    assert [m for m in sys.modules if 'adjudge.' in m] == ['adjudge.pytest_plugin']\n"
        "    assert 'numpy' not in sys.modules"
    )
    assert run_pytest()[0] == 0
