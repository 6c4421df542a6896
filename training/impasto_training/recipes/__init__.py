"""Recipes: what to train and how. The built-in ones are the YAML files in this package."""

from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, NonNegativeInt, PositiveFloat, PositiveInt, TypeAdapter, ValidationError

from impasto.bundle import Kind
from impasto.errors import InputError, first_fault
from impasto.text import read_text

Parsed = TypeVar("Parsed")


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Schedule(Settings):
    minutes: PositiveFloat
    steps: PositiveInt | None = None  # stop after this many, if the minutes have not run out
    batch: PositiveInt  # for each worker
    held_out: PositiveInt  # pictures kept for validation, at most
    reviews: list[float]  # when to validate, as shares of the budget; the end always is
    checkpoint_seconds: float = 120
    seed: NonNegativeInt = 0


def read_recipe(kind: Kind, name: str) -> dict[str, Any]:
    """A built-in recipe; or a file, or YAML in braces, that lists its differences from the one named as `base`."""
    built_in, settings = _built_in(kind), _read(kind, name)
    if name in built_in and "base" not in settings:
        return settings
    if (base := str(settings.pop("base", "default"))) not in built_in:
        raise InputError(f"the recipe's base {base!r} is not one of: {', '.join(built_in)}")
    return merged(read_recipe(kind, base), settings)


def portable(kind: Kind, name: str) -> str:
    """The same recipe, for a machine that does not have its file."""
    return (
        name
        if name in _built_in(kind)
        else yaml.safe_dump(_read(kind, name), default_flow_style=True, width=2**20).strip()
    )


def _built_in(kind: Kind) -> dict[str, Path]:
    return {path.stem: path for path in sorted((Path(__file__).parent / kind).glob("*.yaml"))}


def _read(kind: Kind, name: str) -> dict[str, Any]:
    path, inline = _built_in(kind).get(name, Path(name)), name.startswith("{")
    if not (inline or path.is_file()):
        raise InputError(f"the recipe {name!r} is neither a file nor one of: {', '.join(_built_in(kind))}")
    try:
        settings = yaml.safe_load(name if inline else read_text(path))
    except yaml.YAMLError as error:
        raise InputError(f"the recipe {name} is not valid YAML: {error}") from None
    if not isinstance(settings, dict):
        raise InputError(f"the recipe {name} must hold settings, as 'name: value' lines")
    return settings


def merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    nested = {key for key in changes if isinstance(changes[key], dict) and isinstance(base.get(key), dict)}
    return base | {key: merged(base[key], value) if key in nested else value for key, value in changes.items()}


def parse_recipe(adapter: TypeAdapter[Parsed], settings: dict[str, Any]) -> Parsed:
    try:
        return adapter.validate_python(settings)
    except ValidationError as error:
        raise InputError(f"the recipe cannot be used: {first_fault(error.errors())}") from None
