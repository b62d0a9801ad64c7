"""HELM's run folders."""

from typing import Any

from adjudge.core.hashing import digest
from adjudge.core.invocation import option
from adjudge.core.notices import Notice
from adjudge.files.json_files import JsonFile
from adjudge.importers.logs.log import Log, NoResults, Sample, json_beside

_SCORES = "per_instance_stats.json"
# HELM keeps these among the scores.
_BOOKKEEPING = ("num_", "training_", "finish_reason_", "inference_", "batch_size", "prompt_trunc")
_PREFERRED = (
    "chain_of_thought_correctness",
    "ifeval_strict_accuracy",
    "math_equiv_chain_of_thought",
    "math_equiv",
    "final_number_exact_match",
    "exact_match",
    "quasi_exact_match",
    "f1_score",
)


def matches(first: dict[str, Any]) -> bool:
    kinds = (
        {"instance_id", "stats"},
        {"adapter_spec"},
        {"name", "sum_squared"},
        {"definition_path"},
    )
    return any(keys <= first.keys() for keys in kinds)


def read(file: JsonFile) -> list[Log]:
    """Any file of the folder stands for the whole."""
    scores = file if "instance_id" in file.first() else json_beside(file.path, _SCORES)
    if scores is None:
        raise NoResults(f"{file.path}: is from a HELM run whose {_SCORES} is not beside it")
    spec = found.first() if (found := json_beside(file.path, "run_spec.json")) else {}
    state = found.first() if (found := json_beside(file.path, "scenario_state.json")) else {}
    requests = {
        (request["instance"]["id"], request.get("train_trial_index", 0)): request
        for request in state.get("request_states", ())
        if not request["instance"].get("perturbation")
    }
    entries: dict[tuple[str, int], Sample] = {}
    for _, row in scores.rows():
        key = row["instance_id"], row.get("train_trial_index", 0)
        entry = entries.get(key) or entries.setdefault(key, _entry(*key, requests.get(key)))
        for stat in row["stats"]:
            _add(entry, stat, row.get("perturbation"))

    model = spec.get("adapter_spec", {}).get("model") or file.path.parent.resolve().name
    log = Log(model, scores.path, list(entries.values()), _scenario(spec.get("name", "")))
    for entry in log.entries:
        entry.scores = {k: entry.scores[k] for k in _PREFERRED if k in entry.scores} | entry.scores
    if len(splits := {entry.tags.get("split", "none") for entry in log.entries}) > 1:
        text = (
            f"{scores.path}: mixes the splits {' and '.join(sorted(splits))}, which HELM "
            f"reports apart; see each with {option('by', 'split')}"
        )
        log.notices.append(Notice("pooled-splits", text))
    return [log]


def _scenario(run_name: str) -> str | None:
    """The run's name without the model, so that two models share it."""
    scenario, _, arguments = run_name.partition(":")
    kept = ",".join(part for part in arguments.split(",") if not part.startswith("model"))
    return f"{scenario}:{kept}" if kept else scenario or None


def _entry(item: str, trial: int, request: dict[str, Any] | None) -> Sample:
    entry = Sample(item=item, trial=trial)
    if request is not None:
        references = request["instance"].get("references", ())
        right = [ref["output"]["text"] for ref in references if "correct" in ref["tags"]]
        completions = (request.get("result") or {}).get("completions")
        entry.question = request["instance"]["input"]["text"]
        entry.target = " | ".join(right) or None
        entry.choices = tuple((request.get("output_mapping") or {}).values())
        entry.content_hash = "helm:" + digest(entry.question, right)
        if completions and request.get("reference_index") is None:
            entry.response = completions[0]["text"]
    return entry


def _add(entry: Sample, stat: dict[str, Any], perturbation: dict[str, Any] | None) -> None:
    name = stat["name"]["name"]
    if split := stat["name"].get("split"):
        entry.tags["split"] = split
    if "mean" in stat and not name.startswith(_BOOKKEEPING):
        if perturbation := stat["name"].get("perturbation") or perturbation:
            name = f"{name},{perturbation['name']}"
        entry.scores[name] = stat["mean"]
