"""Picks, of all the code in a reply, the piece that it commits to."""

import ast
import re

from adjudge.graders.code.pieces import Piece
from adjudge.graders.code.syntax import Import, bound, is_unwritten, returns
from adjudge.graders.code.task import Task

_CORRECTION = re.compile(
    r"\b(instead(?! of)|fix(ed)?|correct(ed|ion)|correct (version|code|solution|one)|final|revised|"
    r"updated|actually|should be|replace|better|use this|again)\b",
    re.IGNORECASE,
)
# These speak of the code that follows. "That is wrong" speaks of the code before.
_REMARK = re.compile(
    r"\b((common|typical|frequent) (mistake|pitfall|error|bug)|for (comparison|contrast)|"
    r"(do not|don['’]t|never|(?<!to )avoid) (do|doing|write|writing|use|this)|not to do|"
    r"an? (wrong|incorrect|buggy|broken) (version|approach|way|solution)|"
    r"(this|following) (\w+ )?would (fail|be wrong|not work))\b",
    re.IGNORECASE,
)
_NEXT_QUESTION = re.compile(
    r"^[#* ]*(?:(?:Next )?(?:Question|Q|Exercise|Task|User|Human) ?\d*|Problem \d+)\**:",
    re.IGNORECASE | re.MULTILINE,
)


def choose(pieces: list[Piece], task: Task) -> Piece:
    """A correction replaces an answer. A remark, a quotation or an invented question does not."""
    answer: Piece | None = None
    for piece in pieces:
        if answer and _NEXT_QUESTION.search(piece.introduction) and not is_correction(piece):
            break
        is_whole = defines(piece, task)
        is_answer = is_whole or (task.stub and _is_body(piece, first=piece is pieces[0]))
        if is_answer and (answer is None or _replaces(piece, answer, is_whole=is_whole)):
            answer = piece
    return answer or next((piece for piece in pieces if piece.fenced), pieces[0])


def defines(piece: Piece, task: Task) -> bool:
    if piece.is_broken:
        names = re.findall(r"^[ \t]*(?:async def|def|class) (\w+)\b.*\n\s*\S", piece.text, re.M)
        return bool(task.wanted.intersection(names))
    return bool(task.wanted & bound(filter(_implements, piece.rest)))


def is_correction(piece: Piece) -> bool:
    return bool(_CORRECTION.search(_last_line(piece)))


def _implements(statement: ast.stmt) -> bool:
    return not is_unwritten(statement) and not isinstance(statement, Import)


def _is_body(piece: Piece, *, first: bool) -> bool:
    if piece.is_broken:
        return piece.text[0].isspace() and (first or piece.fenced)
    return returns(piece.body) or (first and bool(piece.body))


def _replaces(later: Piece, answer: Piece, *, is_whole: bool) -> bool:
    if _is_remark(later):
        return False
    if is_correction(later) or _is_remark(answer):
        return True
    if not later.fenced and not later.introduction.rstrip("* ").endswith(":"):
        return False
    if answer.body and not answer.fenced and not answer.introduction:
        return False  # A raw completion has run on.
    is_quotation = "".join(later.text.split()) in "".join(answer.text.split())
    return is_whole or (bool(answer.body) and not is_quotation)


def _is_remark(piece: Piece) -> bool:
    sentence = re.split(r"(?<=[.!?])\s", _last_line(piece))[-1]
    return bool(_REMARK.search(sentence)) and not _CORRECTION.search(sentence)


def _last_line(piece: Piece) -> str:
    return piece.introduction.rpartition("\n")[2].strip()
