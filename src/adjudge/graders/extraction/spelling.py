"""Takes scripts and markup out of the way, so that one set of patterns reads every reply."""

import html
import re
import unicodedata

# Private-use characters stand for the two ends of a \boxed{...}.
BOX_OPEN, BOX_CLOSE = "\ue000", "\ue001"

_SUPERSCRIPT = re.compile("[⁰¹²³⁴-⁹⁺⁻ⁿ]+")
_SUBSCRIPT = re.compile("[₀-₉]+")
_VULGAR_FRACTION = re.compile("[¼-¾⅐-⅞]")
_FOREIGN_DIGIT = re.compile(r"[^\D0-9]")
_LOOKALIKES = str.maketrans(
    dict.fromkeys("−–‐‑‒", "-")
    | dict.fromkeys("\u200b\u200c\u200d\u200e\u200f\u2060\ufeff\xad" + BOX_OPEN + BOX_CLOSE, "")
    | dict(zip("⁄∕٫٬٪’‘“”«»、【】「」。।", '//.,%\'\'"""",[][]\n\n', strict=True))
)

_BOX_OR_BRACE = re.compile(r"\\(?:(boxed|fbox|framebox)\s{0,9}\{|.)|\{|\}", re.DOTALL)
_BRACELESS_BOX = re.compile(r"\\boxed(?![A-Za-z]) ?([^\s{$][^\s$]{0,40}?)(?=\.?(?:[\s$]|\\\)|\Z))")
_STYLE = re.compile(
    r"\\(?:text(?:bf|it|rm|tt|sf|normal)?|math(?:bf|rm|it|sf|tt)|mbox|emph|underline|boldsymbol)"
    r" ?\{((?:[^{}]++|\{(?:[^{}]++|\{[^{}]*+\}){0,20}+\}){0,20}+)\}"
)
_GROUPING = re.compile(r"(?:\{(?<=\d.),\}|,(?<=\d.)\\! ?|\\(?<=\d.)[,;!])(?=\d)")
_CURRENCIES = ("\\$", "$", *"€£¥₹₩₽¢")
_LATEX_LAYOUT = re.compile(
    r"\\(?:[()\[\],;:! ]|(?:left|right|quad|qquad|displaystyle|bf|rm)(?![A-Za-z])"
    r"|(?:begin|end)\{[a-z]{1,12}\*?\})"
)
_HTML_TAG = re.compile(r"</?(?:b|strong|em|i|u|p|code|span)>")
_CALCULATOR_NOTE_OR_STRUCK_OUT = re.compile(r"<<[^<>\n]{0,200}>>|~~[^~\n]{1,200}~~")
_SPACED_MINUS = re.compile(r"(?<![\w}])(\$|\\\()-(?: |\\[,;!])+(?=\d)")
_SHORT_SCALE = re.compile(r"([$€£][\d.,]{1,12})(K|M|mn|B|bn)\b(?![$/])")
_SHORT_SCALES = {"k": "thousand", "m": "million", "b": "billion"}
_RAISED_IN_HTML = re.compile(r"<sup>([^<]{1,20})</sup>")
_ENTITY = re.compile(r"&(?:[a-z]{2,8}|#\d{1,6}|#x[\da-fA-F]{1,5});")
_RECURRING = re.compile(
    r"(?<![\d.])(\d{0,20}\.\d{0,20}?)(\d{1,12}?)\2{1,40}(?:\.{3,}+|⋯| ?\\[lc]?dots\b)(?!\d)"
)
_SPACES = re.compile("  +")


def standard_script(text: str) -> str:
    """`text` with ASCII digits, signs and Latin letters in place of their other forms."""
    if "\r" in text:
        text = text.replace("\r\n", "\n")
    if text.isascii():
        return text
    # Compatibility folding alone would turn m² into m2 and 2½ into 21/2.
    text = _SUPERSCRIPT.sub(r"^{\g<0>}", text)
    text = _SUBSCRIPT.sub(r"_{\g<0>}", text)
    text = _VULGAR_FRACTION.sub(r" \g<0>", text)
    text = unicodedata.normalize("NFKC", text.replace("º", "°")).translate(_LOOKALIKES)
    return _FOREIGN_DIGIT.sub(lambda digit: str(int(digit[0])), text)


def mark_boxes(text: str) -> str:
    """`text` with each outermost box between BOX_OPEN and BOX_CLOSE, and inner boxes unwrapped."""
    if "\\" not in text or "box" not in text:
        return text
    text = _BRACELESS_BOX.sub(r"\\boxed{\1}", text)
    pieces: list[str] = []
    is_box: list[bool] = []
    start = open_boxes = outermost = 0
    for token in _BOX_OR_BRACE.finditer(text):
        if token[1]:
            pieces.append(text[start : token.start()])
            if not open_boxes:
                outermost = len(pieces)
                pieces.append(BOX_OPEN)
            is_box.append(True)
            start, open_boxes = token.end(), open_boxes + 1
        elif open_boxes and token[0] == "{":
            is_box.append(False)
        elif open_boxes and token[0] == "}" and is_box.pop():
            open_boxes -= 1
            pieces += (text[start : token.start()], "" if open_boxes else BOX_CLOSE)
            start = token.end()
    if not open_boxes:
        return "".join([*pieces, text[start:]])
    # Half a box is no answer, so the rest of its line goes.
    rest = "".join([*pieces[outermost + 1 :], text[start:]]).partition("\n")[2]
    return "".join(pieces[:outermost]) + "\n" + rest


def with_overlines(text: str) -> str:
    """`text` with each decimal that repeats and trails off, as 0.1666... does, in exact form."""
    if "..." not in text and "dots" not in text and "⋯" not in text:
        return text
    return _RECURRING.sub(_with_overline, text)


def _with_overline(found: re.Match[str]) -> str:
    ends_a_sentence = re.match(r"\s[A-Z]", found.string[found.end() : found.end() + 2])
    return rf"{found[1]}\overline{{{found[2]}}}" + ("." if ends_a_sentence else "")


def unstyled(latex: str) -> str:
    """`latex` without font commands, and with plain commas between groups of digits."""
    for _ in range(4):
        latex, replaced = _STYLE.subn(r"\1", latex)
        if not replaced:
            break
    return _GROUPING.sub(",", latex)


def plain(text: str) -> str:
    """`text` without math delimiters, fonts, currency signs and GSM8K's calculator notes."""
    if "&" in text:
        text = _ENTITY.sub(lambda entity: standard_script(html.unescape(entity[0])), text)
    if "<sup>" in text:
        text = _RAISED_IN_HTML.sub(r"^{\1}", text)
    if "$" in text or not text.isascii():
        text = _SHORT_SCALE.sub(lambda sum_: f"{sum_[1]} {_SHORT_SCALES[sum_[2][0].lower()]}", text)
    if "-" in text and ("$-" in text or "(-" in text):
        text = _SPACED_MINUS.sub(r"\1-", text)
    if "\\" in text or "{" in text:
        text = unstyled(text).replace("\\%", "%").replace("\\*", "*").replace("\\approx", "≈")
    if "<<" in text or "~~" in text:
        text = _CALCULATOR_NOTE_OR_STRUCK_OUT.sub("", text)
    for sign in _CURRENCIES[: 2 if text.isascii() else None]:
        if sign in text:
            text = text.replace(f"-{sign}", "-").replace(sign, " ")
    if "\\" in text or "<" in text:
        text = _HTML_TAG.sub(" ", _LATEX_LAYOUT.sub(" ", text))
    return _SPACES.sub(" ", text.replace("`", " ").replace("\t", " "))
