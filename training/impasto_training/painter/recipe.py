"""The settings of the painter's two methods. recipes/painter/ explains them beside their values."""

from typing import Annotated, Literal, Self, TypeAlias

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, TypeAdapter, model_validator

from impasto_training.recipes import Schedule, Settings

Share: TypeAlias = Annotated[float, Field(ge=0, lt=1)]
Three: TypeAlias = tuple[PositiveInt, PositiveInt, PositiveInt]
Four: TypeAlias = tuple[PositiveInt, PositiveInt, PositiveInt, PositiveInt]


class AnchoredNetworks(Settings):
    code: PositiveInt
    theme: NonNegativeInt
    style: PositiveInt
    prior_width: PositiveInt
    prior_depth: PositiveInt
    prior_steps: PositiveInt
    guidance: NonNegativeFloat
    draft_widths: Four
    draft_depths: Four
    refiner_widths: tuple[Three, Three]

    @model_validator(mode="after")
    def _leaves_room_for_a_layout(self) -> Self:
        if self.theme >= self.code:
            raise ValueError("theme must be less than code, which it is a part of")
        return self


class AnchoredRecipe(Settings):
    method: Literal["anchored"]
    schedule: Schedule
    networks: AnchoredNetworks
    kernel_rate: PositiveFloat
    generator_rate: PositiveFloat
    critic_rate: PositiveFloat
    prior_rate: PositiveFloat
    prior_batch: PositiveInt
    prior_updates: PositiveInt
    stage_3_from: Share
    stage_3_window: Literal[112, 224]
    unanchored: Share
    critic_breadth: PositiveInt
    compiled: bool
    layout_weight: NonNegativeFloat
    subject_weight: NonNegativeFloat
    texture_weight: NonNegativeFloat
    transformers: bool
    likeness_weight: NonNegativeFloat
    theme_weight: NonNegativeFloat
    words_weight: NonNegativeFloat


class PaperNetworks(Settings):
    words: PositiveInt
    generator_width: PositiveInt
    residual_blocks: PositiveInt
    critic_widths: Three
    generator_dropout: Share
    critic_dropout: Share


class PaperRecipe(Settings):
    method: Literal["paper"]
    schedule: Schedule
    networks: PaperNetworks
    generator_rate: PositiveFloat
    critic_rate: PositiveFloat
    least_rate: PositiveFloat
    halving_epochs: PositiveFloat
    beta: Share
    penalty_weight: NonNegativeFloat
    l1_weight: NonNegativeFloat
    label_flips: Share


PainterRecipe: TypeAlias = AnchoredRecipe | PaperRecipe

PAINTER_RECIPE: TypeAdapter[PainterRecipe] = TypeAdapter(Annotated[PainterRecipe, Field(discriminator="method")])
