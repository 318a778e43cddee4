from dataclasses import dataclass

from tracetwin.core.scene import Scene
from tracetwin.rules.guards.demands.demand import Demand, Offence
from tracetwin.values.data import quoted


@dataclass(frozen=True)
class Local(Demand):
    """A demand holds in one collection only, as where each has a schema of its own.

    Example: a record without `"title"` was rejected under `/tasks`, and accepted under `/seeds`.
    Near miss: one without it was accepted under `/tasks` too.
    """

    of_the_type = False

    demand: Demand
    under: dict[str, str]  # the values of the path that name the collection

    def offence(self, scene: Scene) -> Offence | None:
        here = all(scene.parameters.get(name) == value for name, value in self.under.items())
        return self.demand.offence(scene) if here else None

    @property
    def subject(self) -> str:
        return self.demand.subject

    @property
    def general(self) -> Demand:
        return self.demand

    def describe(self) -> str:
        return f"under {quoted('/'.join(self.under.values()))}, {self.demand.describe()}"
