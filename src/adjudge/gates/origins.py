"""Where a suite's results lie, and which systems in them a plan speaks of."""

from dataclasses import replace
from pathlib import Path

from msgspec import Struct

from adjudge.core.results import Results, SystemResults
from adjudge.importers.runs import Selection, read_run
from adjudge.loading import load_results


class Origin(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Enough to read the same results again. `items` and `trials` are set for a run of the plan.

    `baseline` is the run that holds a stored baseline, if the plan has one.
    """

    paths: list[str]
    systems: list[str] = []
    items: list[str] | None = None
    trials: int = 1
    baseline: str | None = None
    columns: dict[str, str] = {}
    scorer: str | None = None
    scale: tuple[float, float] | None = None
    pass_mark: float | None = None
    rows_per_item: int | None = None
    encoding: str | None = None

    def read(self, folder: Path) -> Results:
        """Relative paths are looked up from `folder`."""
        paths = [folder / path for path in self.paths]
        if self.items is not None:
            results = read_run(paths[0], Selection(self.systems, set(self.items), self.trials))
            if self.baseline:
                stored = read_run(folder / self.baseline).systems[0]
                results.systems.insert(0, beside(stored, results.systems[0]))
            return load_results(results, pass_mark=self.pass_mark)
        results = load_results(
            *paths,
            columns=self.columns,
            scorer=self.scorer,
            scale=self.scale,
            pass_mark=self.pass_mark,
            rows_per_item=self.rows_per_item,
            encoding=self.encoding,
        )
        kept = [results.system(name) for name in self.systems] or results.systems
        return Results(kept, results.notices)


def beside(stored: SystemResults, candidate: SystemResults) -> SystemResults:
    """A stored baseline on the items that the candidate was asked, and in their order."""
    if (order := candidate.stopping_order) is None:
        return stored
    return replace(
        stored,
        outcomes=stored.outcomes.only(order),
        items={item: stored.items[item] for item in order},
        pending={item: stored.pending[item] for item in order if item in stored.pending},
        stopping_order=order,
        largest_cluster=candidate.largest_cluster,
    )
