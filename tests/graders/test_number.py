"""Model-written and model-labelled cases. None as the answer means that the reply gives none."""

from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adjudge.core.errors import InputError
from adjudge.core.items import Item
from adjudge.graders.number import NumberGrader

from support.grading import grade

SPELLINGS = [
    ("The answer is 1,234,567.89.", "1234567.89"),
    ("The answer is 14 250.", "14250"),
    ("The answer is 14\u202f250.", "14250"),
    ("$\\boxed{14{,}250}$", "14250"),
    ("$\\boxed{\\$14,\\!250}$", "14250"),
    ("It is $14\\,250$.", "14250"),
    ("It costs ₹1,25,000.", "125000"),
    ("It costs CHF 12'500.", "12500"),
    ("Die Antwort ist 1.234,50 €.", "1234.5"),
    ("La réponse est 3,5.", "3.5"),
    ("The answer is US$5.", "5"),
    ("The answer is Rs. 500.", "500"),
    ("The answer is \\$18.00!", "18"),
    ("The answer is $.75", "0.75"),
    ("The balance is $-35.", "-35"),
    ("The answer is −8.", "-8"),
    ("The answer is –8°C.", "-8"),
    ("The answer is negative 8.", "-8"),
    ("The answer is minus 8.", "-8"),
    ("The answer is -0.", "0"),
    ("She has 20-12 = 8", "8"),
    ("- Total: 8", "8"),
    ("Answer:\n- 8", "8"),
    ("The answer is 25%.", "25"),
    ("It grew by 12.5 percent.", "12.5"),
    ("The answer is 48km.", "48"),
    ("It emits 12 kg of CO2.", "12"),
    ("It emits 12 kg of CO₂.", "12"),
    ("The volume is 27 cm³.", "27"),
    ("The volume is $27 \\text{ cm}^{3}$.", "27"),
    ("It accelerates at 9.8 m s^-2.", "9.8"),
    ("The area is 54 m2.", "54"),
    ("She earns $15/hour.", "15"),
    ("The answer is 3/4.", "0.75"),
    ("The answer is 2/6.", "1/3"),
    ("The answer is 2 1/2 cups.", "2.5"),
    ("The answer is 2½.", "2.5"),
    ("The answer is ¾.", "0.75"),
    ("\\boxed{-\\dfrac{3}{4}}", "-0.75"),
    ("\\boxed{0.\\overline{3}}", "1/3"),
    ("The answer is 1.5e3.", "1500"),
    ("The answer is 1.5 × 10^3.", "1500"),
    ("The answer is 2.5 × 10⁻³.", "0.0025"),
    ("\\boxed{3 \\times 10^{8}}", "300000000"),
    ("The answer is 2^10.", "1024"),
    ("The answer is $1.2 million.", "1200000"),
    ("The answer is forty-two.", "42"),
    ("Answer: two hundred and five thousand", "205000"),
    ("The answer is three quarters.", "0.75"),
    ("She has twelve apples left.", "12"),
    ("الجواب هو ١٢٨", "128"),
    ("उत्तर १२८ है।", "128"),
    ("答案是一百二十八。", "128"),
    ("答案：３万", "30000"),
    ("共有128个苹果。", "128"),
    ("The answer is `42`.", "42"),
    ("The answer is _42_.", "42"),
    ("The answer is __42__.", "42"),
    ("She has _42_ left.", "42"),
    ("The answer is <b>42</b>.", "42"),
    ('{"steps": "6 * 7", "answer": 42, "confidence": 0.9}', "42"),
    ("<answer>\n42\n</answer> Done in 3 steps.", "42"),
    ("## Final Answer\n\n$$42$$\n\nThat used 3 steps.", "42"),
    ("The answer is 42...", "42"),
    ("42.", "42"),
    ("42 mıllion", "42"),
    ("Answer:\n42. That took 2 steps.", "42"),
    ("\\boxed{\\textbf{42}\\text{ apples}}", "42"),
    ("\\boxed{x = 42}", "42"),
    ("$\\boxed 42$", "42"),
]
COMMITMENTS = [
    ("The answer is 45^\\circ.", "45"),
    ("The answer is \\(-\\,35\\)", "-35"),
    ("The bill is USD46.", "46"),
    ("The area is 54 m**2.", "54"),
    ("He had COVID-19 for 7 days.", "7"),
    ("The answer is 3.14 to 2 decimal places.", "3.14"),
    ("The total is 96. This assumes that a week has 7 days.", "96"),
    ("The answer is 96. That answer is 4 more than before.", "96"),
    ("The answer is 52. I change my answer to 51.", "51"),
    ("The answer is 52. Ignore that; it's 51.", "51"),
    ("The answer is 52. But this counts the driver twice. So the total is 51.", "51"),
    ("The answer is 52. Wait, let me check. 26 + 25 = 51. It should be 51.", "51"),
    ("The answer is 52. Let me recheck: 52 / 2 = 26.", "52"),
    ("The answer is 14 if the driver counts, and 16 if not.", None),
    ("The answer might be 14. It might also be 16.", None),
    ("The answer is less than 14.", None),
    ("#### 45\n\nA baker fills 3 trays. How many rolls is that?\n3 * 8 = 24\n#### 24", "45"),
    ("The answer is 45.\nBut 3 trays broke. How many are left?\nThe answer is 24.", "24"),
    ("Answer: 45\n\nInput: 3 * 8\nAnswer: 24", "45"),
    ("The answer is 45.<｜end▁of▁sentence｜>The answer is 24.", "45"),
    ("Six times 7.</think>The answer is 42.", "42"),
    ("The answer is 5.</think>", None),
    ("<THINK>5</THINK>6<think>7</think>", "6"),
    ("<think>a</think>The answer is 5.<think>or is it", None),
    ("Answer: 3 * 8 = 24", "24"),
    ("Answer: 48/2 = 24", "24"),
    ("Answer: (3 + 5) * 3 = 24 rolls", "24"),
    ("The answer is 24 (3 * 8 = 24).", "24"),
    ("The answer is 24, since 3 * 8 = 24 and 24 - 4 = 20.", "24"),
    ("The answer is 24 rolls on 3 trays.", "24"),
    ("Answer: She has 3 trays. Each has 8. So there are 24 rolls.", "24"),
    ("Answer:\n1. Take 3 trays.\n2. Multiply by 8 to get 24.", "24"),
    ("#### 1. Count the trays\nThere are 3.\n#### 2. Multiply\nWe get 24.", "24"),
    ("**Final answer:** She bakes 24 rolls.\n\nShe used 3 trays.", "24"),
    ("24 is the answer, as 3 trays hold 8.", "24"),
    ("So she earns $18 in 2 days.", "18"),
    ("She bakes **24** rolls with 3 trays.", "24"),
    ("She bakes 24 rolls (3 trays of 8).", "24"),
    ("She bakes 24 rolls, because each tray holds 8.", "24"),
    ("She bakes 24 rolls. I checked it in 2 ways.", "24"),
    ("24\n\nExplanation: each of the trays holds 8.", "24"),
    ("#### 24\nNote: there were 3 trays.", "24"),
    ("\\boxed{24}\nCheck the answer: 24 / 3 = 8.", "24"),
    ("The answer is 24. Would you like 3 more examples?", "24"),
    ("The answer is 24. If there were 4 trays, the answer would be 32.", "24"),
    ("The answer is 24. A common wrong answer is 11.", "24"),
    ("The answer is 24. Some might think the answer is 11.", "24"),
    ("The answer is 24. The answer is not 11.", "24"),
    ("The answer is 24, not 11.", "24"),
    ("The answer is not 11, it is 24.", "24"),
    ("The answer is not 11.", None),
    ("If we round up, the answer is 24.", "24"),
    ("The answer is 24. Wait, let me check: 24 / 3 = 8. Yes.", "24"),
    ("The answer is 24. Actually, 3 of the trays were spare.", "24"),
    ("The answer is 52. Actually, it's 51.", "51"),
    ("The answer is 52. Correction: 51.", "51"),
    ("The answer is 52, no wait, 51.", "51"),
    ("The answer is 52. Sorry, I meant 51.", "51"),
    ("\\boxed{52}\nOops, I forgot the driver. 52 - 1 = 51.", "51"),
    ("\\boxed{52}. Hmm, that counts the driver. The answer is 51.", "51"),
    ("The answer is 52. Wait, I counted the driver twice. There are 51 people.", "51"),
    ("The answer is 52. Wait, if we drop the driver, the answer is 51.", "51"),
    ("The answer is 52. No, that's wrong.", None),
    ("The answer is 14 or 16.", None),
    ("The answer is 14, 15, or 16.", None),
    ("The answer is $14 or $16.", None),
    ("The answer is **14** or **16**.", None),
    ("The answer is 14 (or maybe 16).", None),
    ("The answer is 14. Or maybe 16.", None),
    ("The answer is 14, but it could also be 16.", None),
    ("The answer is between 14 and 16.", None),
    ("The answer is 14-16.", None),
    ("It could be 14 apples or 16 apples.", None),
    ("It might be 14, or it might be 16.", None),
    ("\\boxed{14} or \\boxed{16}", None),
    ("It is 14 or 16. Counting again, the answer is 16.", "16"),
    ("The answer is 0.5, or 50%.", "0.5"),
    ("The answer is 1/3, or about 0.33.", "1/3"),
    ("The answer is 120 minutes, or 2 hours.", "120"),
    ("The price rose from 3 to 5.", "5"),
    ("The answer is 45.\n\nQ: What is 3 * 8?\nA: The answer is 24.", "45"),
    ("The answer is 45. Question: What is 3 * 8? Answer: 24", "45"),
    ("She has 45.\n\n**Problem 2:** What is 3 * 8?\nThe answer is 24.", "45"),
    ("#### 45\n\nA baker fills 3 trays with 8 rolls. How many?\nAnswer: 24", "45"),
    ("45<|im_end|>\n<|im_start|>user\nAnd 3 * 8?", "45"),
    ("I don't know.\n\nQuestion: What is 3 * 8?\nAnswer: 24", None),
    ("Question: What is 3 * 8?\nAnswer: 24", "24"),
    ("Sure, happy to help.\n\nProblem: What is 3 * 8?\nAnswer: 24", "24"),
    ("I cannot work it out from these 3 clues.", None),
    ("There are 3 trays. The answer cannot be determined.", None),
    ("No one knows.", None),
    ("She has 26 coins left. That is 4 more than her brother.", "26"),
    ("So the answer is that she has 96 apples. It rained for 3 days.", "96"),
    ("96\n\nThis is problem 3 of 10.", "96"),
    ("The answer is 96. Note that the answer is 2 digits long.", "96"),
    ("The answer is 96. (The answer is 48 per box.)", "96"),
    ("The answer is 52. Let me recount. There are actually 51.", "51"),
    ("First I thought the answer is 52, but it is 51.", "51"),
    ("Answer: ~~52~~ 51", "51"),
    ("It's 14. Or 16.", None),
    ("The answer could be 14. The answer could be 16.", None),
    ("The answer is 14 if we count him, or 16 if not.", None),
    ("The answer is 14 or 16. I'll go with 16.", "16"),
    ("1 2 3 4 5 6 7 8 9 10", None),
    ("The answer is 45.\n\nWhat is 3 times 8?\nThe answer is 24.", "45"),
    ("There are 3 trays of 8.\n\nHow many rolls is that in all?\nAnswer: 24", "24"),
    ("It has 2 parts.\nQ1: Trays? 3.\nQ2: Rolls? 8 each.\nThe answer is 24.", "24"),
    ("Put it in \\boxed{}.", None),
    ("   \n", None),
]


@pytest.mark.parametrize(("response", "answer"), SPELLINGS + COMMITMENTS)
def test_reads_the_committed_number(response, answer):
    result = grade("number", response, "987654")
    assert (result.answer, result.score) == (answer, 0)
    assert result.status == ("ok" if answer else "no_answer")


@pytest.mark.parametrize(
    ("response", "target", "right"),
    [
        ("The answer is 25%.", "0.25", True),
        ("The answer is 0.25.", "25%", True),
        ("The answer is 0.25%.", "25%", False),
        ("The answer is 0.333.", "1/3", False),
        ("The answer is 18.", "She has 9 * 2.\n#### 18", True),
        ("The answer is 18.", "$18 dollars", True),
        ("The answer is 2 million.", "2", False),
        ("The answer is 3\\sqrt{2}.", "3", False),
        ("The answer is √2.", "2", False),
        ("The answer is 2π.", "2", False),
        ("The answer is 3 + 4.", "3", False),
        ("The answer is 3:45.", "3", False),
        ("It ends at 3:45.", "45", False),
        ("The answer is 1/0.", "1", False),
        ("The answer is 9^999999999.", "9", False),
        ("The answer is 1e999999999.", "1", False),
    ],
)
def test_compares_by_exact_value(response, target, right):
    assert grade("number", response, target).score == right


def test_the_question_may_be_restated_but_not_asked_again():
    question = "How many rolls are on 3 trays of 8?"
    restated = f"This takes 1 step.\n\nProblem: {question}\nAnswer: 24"
    asked_again = f"Answer: 24\n\nQuestion: {question} And on 4?\nAnswer: 32"
    for response in (restated, asked_again):
        assert grade("number", response, "24", question=question).score == 1


def test_a_scale_word_is_a_unit_where_the_question_says_so():
    assert grade("number", "Answer: 7 dozen", "7", question="How many dozens of eggs?").score == 1


@given(st.integers(-(10**30), 10**30), st.sampled_from(["{}", "{:,}", "${:,}.00", "**{:_}**"]))
def test_an_integer_equals_only_itself(value, style):
    response = f"The answer is {style.format(value)}."
    assert Fraction(grade("number", response, str(value)).answer) == value
    assert grade("number", response, str(value + 1)).score == 0


@pytest.mark.parametrize("target", [None, " ", "Paris", "3 or 4", "1/0", "2\\sqrt{3}", "nan"])
def test_refuses_a_target_that_is_not_one_number(target):
    with pytest.raises(InputError, match="item q7"):
        NumberGrader().check(Item("q7", "?", target))
