"""The settings of the tagger's two methods. recipes/tagger/ explains them beside their values."""

from typing import Annotated, Literal, TypeAlias

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, TypeAdapter

from impasto_training.recipes import Schedule, Settings


class _Recipe(Settings):
    schedule: Schedule
    positive: list[str]
    negative: list[str]
    neither: list[str]
    rate: PositiveFloat


class VotesRecipe(_Recipe):
    method: Literal["votes"]
    view_weights: Annotated[list[NonNegativeFloat], Field(min_length=5, max_length=5)]
    dimensions: PositiveInt
    most_voters: PositiveInt
    sharpness: PositiveFloat
    ridge: PositiveFloat
    balance: NonNegativeFloat


class ArtTalkRecipe(_Recipe):
    method: Literal["arttalk"]
    backbone: Literal["resnet", "vgg"]
    added_layers: Literal[1, 2, 3]
    added_width: PositiveInt
    theme_batch: PositiveInt
    emotion_width: PositiveInt


TaggerRecipe: TypeAlias = VotesRecipe | ArtTalkRecipe

TAGGER_RECIPE: TypeAdapter[TaggerRecipe] = TypeAdapter(Annotated[TaggerRecipe, Field(discriminator="method")])
