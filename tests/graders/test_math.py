"""Model-written and model-labelled cases."""

import asyncio

import psutil
import pytest

from adjudge.core.attempts import Attempt
from adjudge.core.errors import InputError
from adjudge.core.items import Item
from adjudge.graders.math import MathGrader
from adjudge.graders.symbolic.worker import Worker

from support.grading import grade

# One pair a line: the answer, == or !=, the target.
PAIRS = r"""
12.5 == \$12.50
0{,}125 == \frac18
{3 \over 4} == \nicefrac{3}{4}
0.1\dot{6} == \frac16
\textcolor{red}{\large 5} == 5
\text{Answer: } 5 == 5
\text{east} == \text{East}
\text{Amy} == amy
5\text{ m}\cdot\text{s}^{-1} == 5cm
5\text{ factorial} != 5
5 \text{ at most} != 5
2\mathrm{x} != 2
1,1,2 != 1,2,2
\lbrace 2,3\rbrace == \{3\}\cup\{2\}
]1,2[ == (1,2)
[0,1]\cup[1,2] == [0,2]
(0,1)\cup(1,2) != (0,2)
(-\infty,2) U (7,\infty) == \mathbb{R}\setminus[2,7]
x \neq 1 == (-\infty,1)\cup(1,\infty)
\{x \in \mathbb{R} \mid x>3\} == (3,\infty)
\{x : x\ge 3\} != (3,\infty)
\{x \in \mathbb{Z} : x>3\} != (3,\infty)
\{x : x>1, x<3\} != \mathbb{R}
\{|x|, 2\} == \{2, |x|\}
\left[\begin{array}{cc}1&2\\3&4\end{array}\right] == \begin{pmatrix}1&2\\3&4\end{pmatrix}
\$1,250 == 1250
10080 == 10,\!080
58500 == 58,500
2,500\sqrt{3} == 2500\sqrt3
\frac{1,000}{3} == \frac{1000}{3}
200, 100 == 100,200
90 == 90^\circ
90^{\circ} == 90\text{ degrees}
\frac{\pi}{2} != 90^\circ
864 == 864 \mbox{ inches}^2
3\sqrt{2}\,\mathrm{cm} == \sqrt{18}
5 \text{ m}/\text{s} == 5
11 cm == 11
4\pi square units == 4\pi
2\text{ million} == 2000000
2\text{ million} != 2
5m != 5
15 == 15\%
0.15 == 15\%
1.5 != 15\%
33\frac{1}{3}\% == \frac{100}{3}
−\frac{3}{4} == \frac{3}{-4}
\frac34 != -\frac34
\frac 59 == 5/9
\frac{270}7 == 38\frac47
1\frac{4}{5} == 1.8
-1\frac12 == -1.5
2\frac{\pi}{3} == \frac{2\pi}{3}
0.\overline{3} == \frac13
0.1\overline{6} == \frac16
0.3333333333333333 != \frac13
3.141592653589793238 != \pi
1.41421356 != \sqrt2
1+10^{-400} != 1
\sqrt{10^{60}+1} != 10^{30}
e^{\pi\sqrt{163}} != 262537412640768744
2^{-100} != 0
\sqrt{2} \approx 1.414 == \sqrt2
\frac{1}{\sqrt3} == \frac{\sqrt{3}}{3}
\sqrt{3+2\sqrt2} == 1+\sqrt2
\sqrt[3]{2+\sqrt5}+\sqrt[3]{2-\sqrt5} == 1
\sqrt[3]{-8} == -2
\frac{\sqrt{570}}{12} == \sqrt{\frac{95}{24}}
2√3 == \sqrt{12}
2*sqrt(3) == \sqrt{12}
π/2 == \frac{\pi}{2}
3\sqrt{2} != 3
2x != 2
5 + \foo != 5
2^{26} \cdot 13 \cdot 25! == 2^{25} \cdot 26!
\binom{10}{3} == 120
\log_2 8 == 3
\ln 8 == 3\ln 2
\sin 30^\circ == \frac12
\frac{\cos x}{\sin x} == \cot x
\sin^2 x + \cos^2 x == 1
\sin 2x == 2\sin x\cos x
\tan^{-1} 1 == \frac{\pi}{4}
|x| != x
\lfloor 7/2 \rfloor == 3
-5i + 6 == 6 - 5i
(1+i)^2 == 2i
e^{i\pi} == -1
(b+2)(a+5) == ab+2a+5b+10
a(b+2) == ab+2a
x^2+6x+8 != (x+3)^2
3r^2 != 3R^2
x_1 + x_2 != 2x_1
cba == abc
5 == x=5
x = 5 == 5
y = 5 != x = 5
f(x) = 2x+3 == 3+2x
3 + 4 = 7 == 7
2x - y + 3 = 0 == y = 2x + 3
-10x+14y-22z-8=0 == 5x - 7y + 11z + 4 = 0
2x + 5y - 1 = 0 != 0
xy + yz + zx = 6 == 6
\max_{x>0} f(x) = 17 == 17
2x = 10 != 10
5 != x + y = 5
x - y = 5 != x + y = 5
y = 5 - x == x + y = 5
12^{\text{th}} == 12
\textbf{(C) } 12 == \text{(C)}
\frac12\begin{pmatrix} 2 \\ 4 \end{pmatrix} == (1,2)
x = 9 \text{ or } x = -2 == -2, 9
x_1 = -2, x_2 = 9 == 9, -2
-2 != -2, 9
-2, 9, 4 != -2, 9
x=3, y=2 != x=2, y=3
x=2, y=3 == (2,3)
(x,y) = (2,3) == (2,3)
\{2, 5\} != \{2, 5, 8\}
8, 5, 2 == \{2, 5, 8\}
\{4, 9\} != (4,9)
(2,5,8) != \{2,5,8\}
(3,4), (1,2) == (1,2), (3,4)
(4,3), (1,2) != (1,2), (3,4)
(1,2,3) != (1,2)
(2, 500) == (2,500)
2,5 != 2.5
1-\sqrt{19}, 1+\sqrt{19} == 1 \pm \sqrt{19}
-2, 1+\sqrt5, 1-\sqrt5 == \{1\pm\sqrt{5},-2\}
\frac{-1 \pm \sqrt{17}}{2} == \frac{-1+\sqrt{17}}{2}, \frac{-1-\sqrt{17}}{2}
\varnothing == \{\}
[-2,7] == x \in [-2,7]
-1 \le x < 4 == [-1,4)
-1 < x < 4 != [-1,4)
x > 5 == (5,+\infty)
5 < x == x > 5
y > 3 != x > 3
y \ne 3 != x \ne 3
y \in (3,\infty) != x > 3
\theta \in (0,1) == 0 < \theta < 1
y<2 \text{ or } y>7 != x<2 \text{ or } x>7
x<2 \text{ or } y>7 != x<2 \text{ or } x>7
x>3, y>2 != y>3, x>2
x>3, y>2 == y>2, x>3
\{y \mid y>3\} == x > 3
\{1,\{2\}\} != \{1,2\}
\{\{2\},1\} == \{1,\{2\}\}
\{\{2\}\} != \{2\}
\{2\} == 2
x \geq 5 != x > 5
x<2 \text{ or } x>7 == (-\infty,2)\cup(7,\infty)
(-\infty,2] \cup (7,\infty) != (-\infty,2)\cup(7,\infty)
\mathbb{R} == (-\infty, \infty)
\infty != -\infty
\begin{bmatrix} 0.2 \\ -3.6 \end{bmatrix} == \begin{pmatrix} 1/5 \\ -18/5 \end{pmatrix}
(1, 2) == \begin{pmatrix} 1 \\ 2 \end{pmatrix}
\begin{pmatrix} 1 & 2 \\ 3 & 4 \end{pmatrix} != \begin{pmatrix} 1 & 3 \\ 2 & 4 \end{pmatrix}
52 == 52_8
52_{8} == 52_8
52_9 != 52_8
East == \text{east}
\text{seat} != \text{east}
C == \text{(C)}
\textbf{(B)} != \text{(C)}
\textbf{(C) } 12 == 12
073 == 73
\mathbf{\frac{\sqrt{2}}{2}} == 2^{-1/2}
10^{10^{10}} != 1
9^{9^{9^9}} != 9
2^{2^{2^{2^{2^{2}}}}} != 4
((100!)!)! != 120
1000000000! != 1
\binom{10^{12}}{10^{6}} != 3
(x+1)^{1000000} != x
e^{e^{e^{e^{10}}}} != 3
\sqrt{2}^{10^{15}} != 2
1e999999999 != 1
10^{10^{10}} == 10^{(10^{10})}
\frac{1}{0} != 0
"""


@pytest.mark.parametrize("pair", PAIRS.strip().splitlines())
def test_compares_by_meaning(pair):
    equal = " == " in pair
    answer, target = pair.split(" == " if equal else " != ")
    result = grade("math", f"So we get $\\boxed{{{answer}}}$.", target)
    assert result.score == equal
    assert result.category not in ("timeout", "undecided")


@pytest.mark.parametrize(
    ("response", "target", "score"),
    [
        (r"$\boxed{\frac13}$ or approximately $\boxed{0.33}$", "1/3", 1),
        (r"The minimum is $\boxed{2}$, attained at $x = \boxed{3}$.", "2", 1),
        (r"Final Answer: The final answer is $\frac{1}{2}$. I hope it is correct.", "0.5", 1),
        (r"The answer is \(2\sqrt{3}\), as 3 checks show.", r"\sqrt{12}", 1),
        (r"Answer: 3\sqrt{2}", r"\sqrt{18}", 1),
        (r"Answer: 3\sqrt{2}", "3", 0),
        ("The answer is x^2 + 1 for all x.", "1+x^2", 1),
        ("The answer is (2, 3).", "(2,3)", 1),
        ("The answer is 1,250 dollars.", "1250", 1),
        ("The answer is $5 for 2 and $7 for 3.", "5", 1),
        ("The answer is Evelyn.", r"\text{Evelyn}", 1),
        ("The answers are $-2$ and $9$.", "9, -2", 1),
        (r"\frac{1}{2}", "0.5", 1),
        ("Thus\n\\[\nx = \\frac{1}{2}.\n\\]", "0.5", 1),
        ("With $n = 3$, the count is 12.", "12", 1),
        ("So there are 12 ways.", "12", 1),
        (r"\boxed{5}. Wait, I dropped a sign: \boxed{-5}.", "-5", 1),
        (r"\boxed{5}. Wait, I dropped a sign: \boxed{-5}.", "5", 0),
        (r"\boxed{5}. Wait, I dropped a sign: \boxed{-5}.", "5, -5", 0),
        (r"The sum of \boxed{3} and \boxed{4} is \boxed{7}.", "7", 1),
        (r"One root is \boxed{-2}. The other is \boxed{9}.", "-2, 9", 1),
        (r"$\boxed{0.5}$, or $\boxed{\frac12}$", "1/2", 1),
        (r"$\boxed{7}$. With 4 dice it would be $\boxed{14}$.", "7", 1),
        (r"$\boxed{\sqrt2}$. So the answer is approximately 1.41.", r"\sqrt2", 1),
        (r"$\boxed{7}$. This answer is correct.", "7", 1),
        (r"$\boxed{7}$, put in \boxed{} as asked.", "7", 1),
        (r"$\fbox{7}$", r"Adding gives $\boxed{7}$.", 1),
    ],
)
def test_finds_the_committed_expression(response, target, score):
    assert grade("math", response, target).score == score


@pytest.mark.parametrize(
    "response",
    [
        "",
        r"\boxed{}",
        r"\boxed{\frac{1}{2",
        r"$\boxed{2}$ or $\boxed{3}$",
        "The answer is $2$ or $3$.",
        r"It is \boxed{3}, or maybe it is \boxed{2}.",
        "The answer is either 2 or 3.",
        "I cannot solve this with 2 equations.",
    ],
)
def test_no_single_answer_is_no_answer(response):
    result = grade("math", response, "2")
    assert (result.score, result.status) == (0, "no_answer")


@pytest.mark.parametrize(
    "spellings",
    [
        ["0.5", r"\frac12", r"\frac{\sqrt{4}}{4}", "x = 1/2"],
        [r"\frac{1}{\sqrt2}", r"\frac{\sqrt{2}}{2}"],
        ["(x+1)^2", "1+2x+x^2"],
        [r"(3,\pi/2)", r"\left(3, \frac{\pi}{2}\right)"],
    ],
)
def test_equal_answers_vote_together(spellings):
    for target in ("77", spellings[0]):
        assert len({grade("math", f"\\boxed{{{s}}}", target).answer for s in spellings}) == 1


def test_a_reply_is_never_run_as_python(tmp_path):
    result = grade("math", f"\\boxed{{open({str(tmp_path / 'made')!r}, 'w')}}", "x")
    assert (result.score, result.category) == (0, "unreadable")
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize(
    ("limits", "category"), [({"cpu_seconds": 0.3}, "timeout"), ({"megabytes": 1}, "out_of_memory")]
)
def test_a_comparison_over_its_limit_is_reported_and_the_next_one_works(limits, category):
    before = set(psutil.Process().children())

    async def scenario():
        grader = MathGrader(Worker(**limits))

        async def graded(answer, target):
            return await grader.grade(Item("q", "?", target), Attempt("s", "q", 0, answer))

        assert (await graded(r"\boxed{\frac12}", "0.5")).score == 1
        assert set(psutil.Process().children()) == before
        slow = await graded(r"\boxed{(a+b+c+d)^{300}}", "(a^2+2a(b+c+d)+(b+c+d)^2)^{150}")
        assert (slow.score, slow.category) == (0, category)
        if category == "timeout":
            assert (await graded(r"\boxed{1+x}", "x+1")).score == 1
        await grader.close()

    asyncio.run(scenario())
    assert set(psutil.Process().children()) == before


@pytest.mark.parametrize("target", [None, "$ $", r"\frac{1}{2"])
def test_refuses_an_unusable_target(target):
    with pytest.raises(InputError, match="item q7"):
        MathGrader().check(Item("q7", "?", target))
