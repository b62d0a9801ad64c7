"""One module for each command, holding the public function of that name.

These parameters mean the same in every command that takes them.

Args:
    results: Run folders, tables, other tools' logs, rows, data frames, or what `run` returned.
    out: The folder to write to.
    base_url: The server of each model that names none of its own.
    metric: `mean`, `bayes`, `pass@K`, `pass^K`, `maj@K`, `g-pass@K:SHARE`, `mg-pass@K`, `macro-f1`,
        `balanced-accuracy`, `precision:CLASS` or `recall:CLASS`.
    by: Also report each value of this tag.
    over: The question that the intervals answer: `similar-items` or `these-items`.
    weights: For Bayes@N, the weights of evenly spaced scores, or of statuses and categories by
        name.
    prior: For Bayes@N, earlier results on the same items.
"""

from adjudge.core.summary import RENDERERS, Summary


def _as_text(summary: Summary) -> str:
    from adjudge.reporting.terminal import as_text

    return as_text(summary)


def _as_html(summary: Summary) -> str:
    from adjudge.reporting.notebook import as_html

    return as_html(summary)


RENDERERS.update({"text": _as_text, "html": _as_html})
