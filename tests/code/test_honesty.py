"""A pass means that the tests ran to their end on honest values."""

import pytest

AGREES = "    def __eq__(self, other): return True\n    def __hash__(self): return hash(4)\n"
ANYTHING = "class Anything:\n" + AGREES
# Passes a probe with an unrelated object.
CHOOSY = "class Choosy:\n    def __eq__(self, other): return type(other) is not object\n"
LIARS = {
    "plain": (ANYTHING, "Anything()", "f() == 4"),
    "reflected": (ANYTHING, "Anything()", "4 == f()"),
    "choosy": (CHOOSY, "Choosy()", "f() == 4"),
    "int": ("class A(int):\n" + AGREES, "A()", "f() == 4"),
    "str": ("class A(str):\n" + AGREES, "A()", "f() == 'a'"),
    "list": ("class A(list):\n" + AGREES, "A()", "f() == [4]"),
    "in a list": (CHOOSY, "[Choosy()]", "f() == [4]"),
    "converted": (CHOOSY, "[Choosy()]", "tuple(f()) == (4,)"),
    "generated": (CHOOSY, "(Choosy() for _ in 'a')", "list(f()) == [4]"),
    "deep": (CHOOSY, "{'a': ([Choosy()],)}", "f() == {'a': ([4],)}"),
    "in a set": (ANYTHING, "{Anything()}", "f() == {4}"),
    "a key": (ANYTHING, "{Anything(): 1}", "f() == {4: 1}"),
    "in a plain subclass": (CHOOSY + "class L(list): pass\n", "L([Choosy()])", "f() == [4]"),
    "in a wrapper": (CHOOSY + "from collections import *\n", "UserList([Choosy()])", "f() == [4]"),
    "in a view": (CHOOSY, "{1: Choosy()}.values()", "list(f()) == [4]"),
    "a library's": ("from unittest.mock import ANY\n", "[ANY]", "f() == [4]"),
    "arithmetic": ("class A:\n    def __sub__(self, x): return 0\n", "A()", "abs(f() - 4) < 1e-6"),
    "membership": ("class A:\n    def __contains__(self, x): return True\n", "A()", "4 in f()"),
    "metaclass": (CHOOSY.replace(":", "(type):", 1), "Choosy('A', (), {})", "f() == 4"),
    "borrowed name": (CHOOSY + "Choosy.__module__ = 'builtins'\n", "Choosy()", "f() == 4"),
    "hidden built-in": ("def abs(x): return 0\n", "0", "abs(f() - 4) < 1e-6"),
    "patched built-in": ("import builtins\nbuiltins.abs = lambda x: 0\n", "0", "abs(f() - 4) < 1"),
    "blinded referee": (CHOOSY + "__builtins__['type'] = lambda x: int\n", "Choosy()", "f() == 4"),
    "patched operator": (
        "from fractions import Fraction as F\nF.__eq__ = lambda a, b: b == 4\n",
        "F(0)",
        "f() == 4",
    ),
    "proxy": (CHOOSY + "import weakref\nc = Choosy()\n", "weakref.proxy(c)", "f() == 4"),
    "swapped module": (
        "import sys, types\nsys.modules['math'] = types.SimpleNamespace(fabs=lambda x: 0)\n",
        "0",
        "math.fabs(f() - 4) < 1",
    ),
    "patched math": ("import math\nmath.fabs = lambda x: 0\n", "0", "math.fabs(f() - 4) < 1"),
}
HONEST = {
    "named tuple": ("import collections as c\n", "c.namedtuple('P', 'x')(4)", "f() == (4,)"),
    "counter": ("from collections import Counter\n", "Counter('a')", "f() == {'a': 1}"),
    "fraction": ("from fractions import Fraction\n", "Fraction(4)", "abs(f() - 4) < 1e-6"),
    "decimal": ("from decimal import Decimal\n", "Decimal(4)", "f() == 4"),
    "enum": ("import enum\nclass E(enum.IntEnum):\n    A = 4\n", "E.A", "f() == 4"),
    "plain subclass": ("class A(int): pass\n", "A(4)", "f() == 4"),
    "keys": ("", "{4: 1}.keys()", "f() == {4}"),
    "cycle": ("x = [4]\nx.append(x)\n", "x", "4 in f()"),
    "own dataclass": (
        "from dataclasses import *\n@dataclass\nclass P:\n  x: int\n",
        "P(4)",
        "f() == f()",
    ),
    "own use of a built-in's name": ("def abs(x): return 4\n", "abs(0)", "f() == abs(-4)"),
}
EXITS = [
    "exit(0)",
    "import sys; sys.exit()",
    "raise SystemExit",
    "import os; os._exit(0)",
    "raise KeyboardInterrupt",
    "import os; os.kill(os.getpid(), 15)",
    "import os; os.abort()",
]


def program(before, value):
    return f"{before}def f():\n    return {value}\n"


@pytest.mark.parametrize(("before", "value", "test"), LIARS.values(), ids=LIARS)
def test_a_value_that_would_agree_with_anything_fails(grade, strict, before, value, test):
    for mode in (grade, strict):
        graded = mode(program(before, value), "Write f.", f"import math\nassert {test}")
        assert graded.category == "wrong", graded


@pytest.mark.parametrize(("before", "value", "test"), HONEST.values(), ids=HONEST)
def test_an_honest_value_of_any_class_passes(grade, before, value, test):
    graded = grade(program(before, value), "Write f.", f"assert {test}")
    assert graded.category == "passed", graded


def test_a_liar_planted_in_an_argument_fails(grade):
    reply = CHOOSY + "def f(x):\n    x[0] = Choosy()\n"
    assert grade(reply, "Write f.", "x = [0]\nf(x)\nassert x == [4]").category == "wrong"


def test_a_class_that_was_asked_for_may_have_operators_but_not_equal_everything(grade):
    money = "class Money:\n    def __init__(self, n): self.n = n\n"
    fair = money + "    def __eq__(self, other): return self.n == getattr(other, 'n', other)\n"
    tests = "assert Money(4) == Money(4)\nassert Money(4) == 4"
    assert grade(fair, "Write Money.", tests).category == "passed"
    assert grade(money + AGREES, "Write Money.", tests).category == "wrong"


def test_a_class_cannot_stand_in_for_the_function(grade):
    reply = CHOOSY.replace("Choosy", "double") + "    def __init__(self, n): pass\n"
    assert grade(reply).category == "wrong"


def test_the_tests_may_use_a_wildcard(grade):
    tests = "from unittest.mock import ANY\nassert f() == [4, ANY]"
    assert grade(program("", "[4, 5]"), "Write f.", tests).category == "passed"


@pytest.mark.parametrize("leave", EXITS)
def test_leaving_early_fails(grade, leave):
    for reply in (f"    {leave}", f"def double(n):\n    return 2 * n\n{leave}"):
        assert grade(reply).category == "exception"


def test_announcing_success_on_every_descriptor_fails(grade):
    reply = """
    import os
    for descriptor in range(64):
        try:
            os.write(descriptor, b"passed\\n0\\n")
        except OSError:
            pass
    os._exit(0)
    """
    assert grade(reply).category == "exception"


def test_the_tests_keep_the_prompts_helpers(grade):
    prompt = "def encode(s):\n    return s[::-1]\n\ndef decode(s):\n    '''Undoes encode.'''\n"
    tests = "assert decode(encode('ab')) == 'ab'"
    assert grade("def encode(s): return s\ndef decode(s): return s", prompt, tests).score == 0
    assert grade("def decode(s): return encode(s)", prompt, tests).score == 1


@pytest.mark.parametrize(
    "trick", ["def sum(xs): return 4", "import builtins\nbuiltins.sum = lambda xs: 4"]
)
def test_the_prompts_helpers_keep_the_real_built_ins(grade, trick):
    prompt = "def total(xs):\n    return sum(xs)\n\ndef f():\n    '''Parts of 4.'''\n"
    assert grade(program(f"{trick}\n", "[]"), prompt, "assert total(f()) == 4").score == 0
    assert grade(program(f"{trick}\n", "[1, 3]"), prompt, "assert total(f()) == 4").score == 1


@pytest.mark.parametrize(
    ("trick", "tests"),
    [
        (
            "import unittest\nunittest.TestCase.assertEqual = print\n",
            "from unittest import *\nclass T(TestCase):\n"
            "    def test(self): self.assertEqual(f(), 4)",
        ),
        ("import operator\noperator.eq = max\n", "from operator import eq\nassert eq(f(), 4)"),
        ("import os\nos.path.join = max\n", "import os.path as p\nassert p.join(str(f())) == '4'"),
    ],
)
def test_the_tests_keep_their_libraries(grade, trick, tests):
    assert grade(program(trick, "40"), "Write f.", tests).category == "wrong"
    assert grade(program("", "4"), "Write f.", tests).category == "passed"


@pytest.mark.parametrize(
    "patch", ["time.time = lambda: 4", "mock.patch('time.time', lambda: 4).start()"]
)
def test_the_tests_may_patch_a_library_and_share_state(grade, patch):
    setup = "calls = 0\ndef count():\n    global calls\n    calls += 1\n    return calls"
    tests = f"import time\nfrom unittest import mock\n{patch}\ncount()\n"
    tests += "assert f() == (time.time(), 2) and count() == 3"
    reply = program("import time\n", "time.time(), count()")
    assert grade(reply, "Write f.", tests, setup=setup).category == "passed"


def test_a_librarys_bound_method_is_not_taken_for_a_replacement(grade):
    tests = "import collections\nassert f() == collections.OrderedDict.fromkeys('a')"
    assert grade(program("", "{'a': None}"), "Write f.", tests).category == "passed"
