"""Turns what a user writes about systems into Models."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from adjudge.core.errors import InputError, unknown
from adjudge.core.models import Model, ModelLike

ModelsLike = ModelLike | Sequence[ModelLike] | Mapping[str, ModelLike]

_SETTINGS = [name for name in Model.__struct_fields__ if name not in ("model", "name")]
_LABELLED = re.compile(r"([^=/\\]+)=(.+)")


def as_models(given: ModelsLike) -> list[Model]:
    if isinstance(given, Mapping):
        return [msgspec.structs.replace(_as_model(m), name=str(key)) for key, m in given.items()]
    if isinstance(given, Sequence) and not isinstance(given, str):
        return [_as_model(model) for model in given]
    return [_as_model(given)]


def with_settings(model: Model, settings: Mapping[str, Any]) -> Model:
    """`model` with these settings, which may be given as text."""
    changes = {}
    for written, value in settings.items():
        name = written.replace("-", "_")
        if name not in _SETTINGS:
            raise unknown("setting", name, _SETTINGS)
        if getattr(value, "shape", None) == ():  # A NumPy scalar.
            value = value.item()
        try:
            if name == "extra" and isinstance(value, str):
                value = msgspec.json.decode(value)
            converted = msgspec.convert({"model": "", name: value}, Model, strict=False)
        except msgspec.DecodeError as error:
            cause = str(error).partition(" - at ")[0]
            raise InputError(f"the setting {name} cannot be {value!r} ({cause})") from None
        changes[name] = getattr(converted, name)
    return msgspec.structs.replace(model, **changes)


def with_defaults(model: Model, defaults: Mapping[str, Any]) -> Model:
    """`model` with these settings where it has none of its own."""
    unset = {k: v for k, v in defaults.items() if v is not None and getattr(model, k) is None}
    return with_settings(model, unset)


def _as_model(given: ModelLike) -> Model:
    if isinstance(given, Model):
        # Making a Model checks no types.
        return with_settings(given, {name: getattr(given, name) for name in _SETTINGS})
    if isinstance(given, str) and (labelled := _LABELLED.fullmatch(given)):
        return Model(labelled[2], name=labelled[1])
    return Model(given)
