"""A way: where some kind of product goes from one step."""

from dataclasses import dataclass

from rulemine.conditions import Condition


@dataclass(frozen=True)
class Way:
    """The shares of some products that go to each step. The rest leave the plant."""

    conditions: tuple[Condition, ...]  # on the product's attributes
    to: dict[str, float]
    been: tuple[Condition, ...] = ()  # each on the visits so far to the machine that it names
    came_from: tuple[str, ...] | None = None  # the machine before the present one; "" for none
