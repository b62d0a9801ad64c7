"""Only a grader that says that it never waits is spared the time limit."""

import asyncio

import pytest

import adjudge
from adjudge.graders.number import NumberGrader


class Slow(NumberGrader):
    async def grade(self, item, attempt):
        await asyncio.sleep(0.05)
        return await super().grade(item, attempt)


class Declared(Slow):
    never_waits = True


@pytest.mark.parametrize(("grader", "status"), [(Slow, "error"), (Declared, "ok")])
def test_a_subclass_does_not_inherit_the_promise(grader, status):
    items = [{"input": "1", "target": "1"}]
    summary = adjudge.run(items, str.strip, grader=grader, grader_timeout=0.01)
    assert summary.systems[0].status[status] == 1
