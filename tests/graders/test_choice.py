"""Model-written and model-labelled cases. None as the answer means that the reply gives none."""

from string import ascii_uppercase

import pytest

from adjudge.core.errors import InputError
from adjudge.core.items import Item
from adjudge.graders.choice import ChoiceGrader

from support.grading import grade

PLANETS = ("Venus", "Mars", "Jupiter", "Mercury")
TEN = (*PLANETS, "Earth", "Saturn", "Uranus", "Neptune", "Pluto", "Ceres")


@pytest.mark.parametrize(
    ("response", "answer"),
    [
        ("c", "C"),
        ("Answer: __C__", "C"),
        ("Answer: «C»", "C"),
        ("A quick check shows that C is the largest.", "C"),
        ("Answer: A gas giant, namely C.", "C"),
        ("The answer is B. But actually C is right.", "C"),
        ("The answer is B if by mass, C if by radius.", None),
        ("(b)", "B"),
        ("**C**", "C"),
        ("[C]", "C"),
        ("answer: c", "C"),
        ("The answer is a.", "A"),
        ("**Answer:** C", "C"),
        ("**Answer**: *C*", "C"),
        ("Answer:\n\nC", "C"),
        ("ANSWER: \\(\\text{C}\\)", "C"),
        ("\\boxed{\\text{C. Jupiter}}", "C"),
        ('{"answer": "C"}', "C"),
        ("<answer>C</answer>", "C"),
        ("The correct answer is option C.", "C"),
        ("The answer is: (C) Jupiter", "C"),
        ("C) Jupiter", "C"),
        ("C. Jupiter is far larger than Mars.", "C"),
        ("C\n\nMars (B) is much smaller.", "C"),
        ("Jupiter", "C"),
        ("The answer is **jupiter**.", "C"),
        ("The largest planet is Jupiter.", "C"),
        ("It is not Mars, it is Jupiter.", "C"),
        ("I think it's C.", "C"),
        ("I would choose C.", "C"),
        ("Option C is correct, and option D is not.", "C"),
        ("A is wrong. B is wrong. That leaves C.", "C"),
        ("A gas giant is largest, so C.", "C"),
        ("A good guess would be C.", "C"),
        ("A. Venus: small\nB. Mars: small\nC. Jupiter: large\n\nC", "C"),
        ("答案是C。", "C"),
        ("故选（Ｃ）", "C"),
        ("Ответ: С", "C"),
        ("La respuesta correcta es la C.", "C"),
        ("The answer is A because it is hottest.", "A"),
        ("Answer: A planet like Jupiter, so C.", "C"),
        ("Answer: A planet cannot be picked.", None),
        ("A planet is a large body.", None),
        ("The answer is I.", "I"),
        ("Answer: I think it is C.", "C"),
        ("Answer: I don't know.", None),
        ("Answer: I'm not sure.", None),
        ("Answer: Definitely B", "B"),
        ("Answer: Both are gas giants.", None),
        ("Answer: N/A", None),
        ("Answer: X", None),
        ("The answer is not B.", None),
        ("The answer is C, not B.", "C"),
        ("The answer is C, and B is a distractor.", "C"),
        ("The answer is C. Option B is a common mistake.", "C"),
        ("The answer is C. If it asked for the smallest, the answer would be D.", "C"),
        ("The answer is C. I hope that helps.", "C"),
        ("The answer is B. Wait, no, it's C.", "C"),
        ("Answer: B\nActually, C.", "C"),
        ("Answer: B\nOn second thought, I'll go with C.", "C"),
        ("The answer is B. Hmm, the answer is none of the above.", None),
        ("The answer is (B) or (C).", None),
        ("The answer is either B or C.", None),
        ("The answer is Mars or Jupiter.", None),
        ("The answer is B (Mars) or C (Jupiter).", None),
        ("Answer: B/C", None),
        ("Answer: A, B, C, D", None),
        ("Answer: ABCD", None),
        ("Answer: B and C", None),
        ("B or C", None),
        ("A) B) C) D)", None),
        ("ANSWER: A\nANSWER: B\nANSWER: C\nANSWER: D", None),
        ("The answer is B. Or C.", None),
        ("The answer is B or C. I'd say C.", "C"),
        ("The answer is B. Many people pick C, which is wrong.", "B"),
        ("Mars is the correct answer, since Venus is hot.", "B"),
        ("B\n\nA. Venus is hot\nC. Jupiter is big", "B"),
        ("A gas giant is needed. C", "C"),
        ("A: B", "B"),
        ("It could be B or C.", None),
        ("Both B and C are correct.", None),
        ("A. Venus\nB. Mars\nC. Jupiter\nD. Mercury", None),
        ("Answer: C\n\nQuestion: Which is red?\nA. Venus\nB. Mars\nAnswer: B", "C"),
        (" C\n\nWhich planet is the red one?\nA. Venus\nB. Mars\nAnswer: B", "C"),
        ("<think>The answer is C", None),
    ],
)
def test_reads_the_committed_option(response, answer):
    result = grade("choice", response, "C", choices=TEN)
    assert (result.answer, result.score) == (answer, answer == "C")
    assert result.status == ("ok" if answer else "no_answer")


@pytest.mark.parametrize(
    ("choices", "response", "answer"),
    [
        (PLANETS, "The answer is E.", None),
        (("T cells", "platelets", "B cells"), "The answer is B cells.", "C"),
        (("E. coli", "yeast", "algae", "moss", "fern"), "The answer is E. coli.", "A"),
        (("Vitamin C", "Vitamin D", "Vitamin A"), "The answer is Vitamin A.", "C"),
        (("Vitamin C", "Vitamin D", "Vitamin A"), "B. Vitamin D", "B"),
        (("O", "A", "B", "AB"), "Answer: B", "B"),
        (("whale", "shark"), "The answer is a shark.", "B"),
        (("whale", "shark"), "A shark.", "B"),
        (("1", "12", "12.5"), "The answer is 12.5.", "C"),
        (("1", "12", "12.5"), "The answer is 125.", None),
        (("1/4", "1/2"), "\\boxed{0.5}", "B"),
        (("red", "blue", "None of the above"), "The answer is none of the above.", "C"),
        (("red", "blue", "Both A and B"), "The answer is C. Both A and B", "C"),
        (tuple(f"thing {n}" for n in range(26)), "Answer: Z", "Z"),
        ((), "Answer: D", "D"),
    ],
)
def test_knows_the_items_options(choices, response, answer):
    assert grade("choice", response, "A", choices=choices).answer == answer


def test_finds_options_inside_the_question():
    question = "Which is largest?\n(A) Mars\n(B) Jupiter"
    assert grade("choice", "The answer is Jupiter.", "(B)", question=question).score == 1


@pytest.mark.parametrize(
    ("target", "choices"),
    [
        (None, PLANETS),
        ("E", PLANETS),
        ("2", ()),
        ("AB", PLANETS),
        ("A", (*ascii_uppercase, "more")),
    ],
)
def test_refuses_an_item_that_cannot_be_answered(target, choices):
    with pytest.raises(InputError, match="item q7"):
        ChoiceGrader().check(Item("q7", "?", target, choices))
