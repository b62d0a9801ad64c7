import pytest
from hypothesis import given
from hypothesis import strategies as st

RIGHT = "def double(n):\n    return 2 * n\n"
WRONG = "def double(n):\n    return n + 2\n"
LOOP = "total = 0\nfor _ in range(2):\n    total += n\nreturn total\n"
HELPER = "def twice(n):\n    return n + n\n"
USES_HELPER = "def double(n):\n    return twice(n)\n"


def fence(code, language="python"):
    return f"```{language}\n{code}```\n"


def indent(code, margin="    "):
    return "".join(margin + line for line in code.splitlines(keepends=True))


RIGHT_REPLIES = {
    "other spellings": fence(RIGHT, "Python3"),
    "tildes": f"~~~py\n{RIGHT}~~~",
    "long fence": f"````python\n{RIGHT}````",
    "fence with a title": fence(RIGHT, 'python title="a.py"'),
    "windows lines": fence(RIGHT).replace("\n", "\r\n"),
    "fence in a list": "1. Write this:\n" + indent(fence(RIGHT), "   ") + "2. Done",
    "fence in a quotation": indent(fence(RIGHT), "> "),
    "fence after words": f"Here it is: ```python\n{RIGHT}```",
    "fence closed on the line": f"```python\n{RIGHT.rstrip()}```\nDone.",
    "fence on one line": "```python def double(n): return 2 * n```",
    "fence in a docstring": fence('def double(n):\n    """\n    ```\n    """\n    return 2 * n\n'),
    "only a closing fence": f"{RIGHT}```\nThis doubles n.",
    "body and a closing fence": "    return 2 * n\n```\nThis doubles n.",
    "tags": f"[PYTHON]\n{RIGHT}[/PYTHON]",
    "inline": "Just `return 2 * n` there.",
    "no fence": f"Sure, here's how:\n\n{RIGHT}\nIt's linear, isn't it?",
    "shell first": fence("pip install x\n", "bash") + fence(RIGHT),
    "usage after": fence(RIGHT) + "Use it so:\n" + fence("print(double(2))\n") + fence("4\n", ""),
    "session after": fence(RIGHT) + fence(">>> double(2)\n4\n"),
    "tests after": fence(RIGHT) + fence("def test_it():\n    assert double(1) == 3\ntest_it()\n"),
    "stub before": fence('def double(n):\n    """Twice."""\n') + fence(RIGHT),
    "stub after": fence(RIGHT) + "The signature:\n" + fence("def double(n):\n    ...\n"),
    "quoted line after": fence("def double(n):\n" + indent(LOOP)) + fence("return total\n"),
    "warning after": fence(RIGHT) + "A common mistake is this:\n" + fence(WRONG),
    "correction": fence(WRONG) + "That is wrong. Again:\n" + fence(RIGHT),
    "correction in one sentence": fence(WRONG) + "That is wrong, so try:\n" + fence(RIGHT),
    "correction of a mistake": fence(WRONG) + "Oops, I made a mistake.\n" + fence(RIGHT),
    "correction as a body": fence(WRONG) + "The fix:\n" + fence("    return 2 * n\n"),
    "correction of a bare body": "    return n\n\nSorry, the fixed version:\n" + fence(RIGHT),
    "corrected helper": fence("def twice(n):\n    return n\n" + USES_HELPER)
    + "The corrected helper:\n"
    + fence(HELPER),
    "invented question": fence(RIGHT) + "Question: add two.\nAnswer:\n" + fence(WRONG),
    "helper in an earlier block": fence(HELPER) + "Then:\n" + fence(USES_HELPER),
    "helper in a later block": fence(USES_HELPER) + "with:\n" + fence(HELPER),
    "import in its own block": fence("import operator\n")
    + fence("def double(n):\n    return operator.mul(n, 2)\n"),
    "closing tag only": f"{fence(WRONG)}</think>\n{fence(RIGHT)}",
    "body after reasoning": "<think>hm</think>\n    return 2 * n",
    "no indentation": LOOP,
    "first line stripped": indent(LOOP).strip(),
    "first line of a block stripped": "if n:\n        return 2 * n\n    return 0",
    "one space left": " " + indent(LOOP).strip(),
    "three spaces left": "   " + indent(LOOP).strip(),
    "two spaces": indent(LOOP, "  "),
    "tabs": "\tm = n\n\treturn m + n",
    "comment first": "# add\n" + indent(LOOP),
    "stripped comment first": "# add\n" + LOOP,
    "body after words": "The body is:\n\n" + indent(LOOP),
    "indented definition": indent(RIGHT),
    "nested helper": HELPER + "return twice(n)",
    "nested helper stripped": indent(HELPER + "return twice(n)").strip(),
    "helper after an unindented body": "return twice(n)\n\n" + HELPER,
    "helper after prose": "    return twice(n)\n\nwhere we have:\n\n" + HELPER,
    "constant after": "    return FACTOR * n\n\nFACTOR = 2\n",
    "import after": "    return operator.mul(n, 2)\n\nimport operator\n",
    "import before a body": "import operator\n\n    return operator.mul(n, 2)\n",
    "table filled in after": "    return T[n]\n\nT = {}\nfor i in range(9):\n    T[i] = 2 * i\n",
    "attribute after": "    return double.by * n\n\ndouble.by = 2\n",
    "attribute in a fence": fence("def double(n):\n    return double.by * n\ndouble.by = 2\n"),
    "run-on definition": "    return 2 * n\n\n\ndef triple(n):\n    return (n +",
    "run-on redefinition": "    return 2 * n\n\n\n" + WRONG,
    "run-on import": "    return 2 * n\n\nimport no_such_package\nno_such_package.go()\n",
    "run-on prose": "    return 2 * n\nThat's all there is to it.",
    "run-on indented prose": "    return 2 * n\n\n    That's all there is to it.",
    "run-on string": '    return 2 * n\n\n"""\nNext',
    "run-on fence": "    return 2 * n\n```\n\nAdd two:\n" + fence(WRONG),
    "end token on the line": "    return 2 * n<|im_end|>",
    "end token in a string": "    return len('</s>') * n // 2",
    "run-on after a definition": RIGHT + "\nimport no_such_package\nclass A(",
    "own failing assertion": fence(RIGHT + "assert double(1) == 3\n"),
    "reads input": fence(RIGHT + "n = int(input())\nprint(double(n))\n"),
    "unguarded main": fence(RIGHT + "def main():\n    print(double(int(input())))\nmain()\n"),
    "unittest": fence(RIGHT + "import unittest\nunittest.main()\n"),
    "guarded exit": fence(RIGHT + "if __name__ == '__main__':\n    exit(double(0))\n"),
    "future import": fence("from __future__ import annotations\ndef double(n: Z): return 2 * n\n"),
    "the prompt's import": fence("def double(n: List[int]):\n    return 2 * n\n"),
    "lambda": fence("double = lambda n: 2 * n\n"),
    "rebound": fence(RIGHT + "import functools\ndouble = functools.cache(double)\n"),
    "own check": fence("def check(n):\n    return 2 * n\ndef double(n):\n    return check(n)\n"),
    "dataclass": fence(
        "import dataclasses\n@dataclasses.dataclass\nclass A:\n    x: 'int'\n" + RIGHT
    ),
    "installed package": fence("import numpy\ndef double(n):\n    return numpy.int64(n) * 2\n"),
    "heavy printing": "    print('x' * 30_000_000)\n    return 2 * n",
}

WRONG_REPLIES = {
    "last word": (fence(RIGHT) + "Use this one instead:\n" + fence(WRONG), "wrong"),
    "second thoughts": (fence(RIGHT) + "Wait, that is wrong.\n" + fence(WRONG), "wrong"),
    "right only in thought": (f"<think>{fence(RIGHT)}</think>{fence(WRONG)}", "wrong"),
    "right only in run-on": ("    return n\n\n" + RIGHT, "wrong"),
    "right only after the end": ("    return n<|endoftext|>\n" + fence(RIGHT), "wrong"),
    "another name": (fence(HELPER), "wrong"),
    "placeholder": ("    pass", "wrong"),
    "cut short": ("    if n:\n        return 2 * n\n    for x in (", "syntax_error"),
    "correction cut short": (
        fence(RIGHT) + "Better:\n```\ndef double(n):\n  x = (",
        "syntax_error",
    ),
    "broken line": (fence("def double(n)\n    return 2 * n\n"), "syntax_error"),
    "null byte": ("    return 2 * n\0", "syntax_error"),
    "too deep": ("    return " + "-" * 100_000 + "n", "syntax_error"),
    "unknown name": ("    return twice(n)", "exception"),
    "own assertion": ("    assert n < 0", "exception"),
}


@pytest.mark.parametrize("reply", RIGHT_REPLIES.values(), ids=RIGHT_REPLIES)
def test_right_code_passes_however_it_is_set_out(grade, reply):
    graded = grade(reply)
    assert (graded.score, graded.category) == (1, "passed"), graded


@pytest.mark.parametrize(("reply", "category"), WRONG_REPLIES.values(), ids=WRONG_REPLIES)
def test_wrong_code_is_not_rescued(grade, reply, category):
    graded = grade(reply)
    assert (graded.score, graded.category) == (0, category), graded


@pytest.mark.parametrize("reply", ["", "Sorry", "I can't help.", "<think>" + fence(RIGHT)])
def test_a_reply_without_code_is_no_answer(grade, reply):
    graded = grade(reply)
    assert (graded.score, graded.status) == (0, "no_answer")


def test_equal_programs_are_spelt_alike(grade):
    assert grade(fence("def double(n):  # so\n\treturn (2*n)\n")).answer == RIGHT.strip()


def test_strict_mode_mends_nothing(strict):
    assert strict("    return 2 * n").category == "passed"
    for reply in ("return 2 * n", fence(RIGHT), "    return 2 * n\nThat's all."):
        assert strict(reply).category == "syntax_error"
    assert strict("    return 2 * n\n" + WRONG).category == "wrong"


def test_strict_grades_do_not_depend_on_what_is_installed(strict):
    assert "No module named 'numpy'" in strict("    return 2 * n\nimport numpy").note


FRAGMENTS = ["```", "```python", "\n", "\n", "    ", "\t", "def double(n):", "return n", '"""', "("]
FRAGMENTS += [
    "x = 1",
    "Fix:",
    "class A:",
    "@",
    "\\",
    "#",
    "\x0c",
    "\r",
    "if n:",
    "\ud800",
    "<code>",
]


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=14).map("".join))
def test_any_text_gets_a_grade(grade, reply):
    assert grade(reply).score == 0
