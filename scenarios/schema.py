"""The keys of a scenario file, their ranges and their defaults. None means: worked out when the file is resolved."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, JsonValue, model_validator

from scenarios import limits

CONDITIONS = ("deployed", "unsupervised", "exploring")
DEFAULT_ALGORITHMS = ("shortest-path", "sarsa-lambda", "expected-sarsa", "q-learning")
LARGEST = 1e12  # keeps every product of two settings finite


def _whole(value: object) -> object:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _printable(name: str) -> str:
    name = " ".join(name.split())
    if not name or not name.isprintable():
        raise ValueError("a name needs at least one character, and no control characters")
    return name


Whole = Annotated[int, BeforeValidator(_whole)]
Size = Annotated[float, Field(ge=0, le=LARGEST)]
Positive = Annotated[float, Field(ge=1e-6, le=LARGEST)]
Share = Annotated[float, Field(ge=0, le=1)]
Name = Annotated[str, Field(max_length=200), AfterValidator(_printable)]
Point = Annotated[list[Whole], Field(min_length=2, max_length=2)]
Rect = Annotated[list[Whole], Field(min_length=4, max_length=4)]
Period = Annotated[list[Size], Field(min_length=2, max_length=2)]
StationKind = Literal["pick", "drop", "both", "charger", "home"]
Condition = Literal["deployed", "unsupervised", "exploring"]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False, serialize_by_alias=True)


class FloorSpec(Section):
    map: str | None = None
    file: str | None = None
    cell_m: Positive = 1.0

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.map is None) == (self.file is None):
            raise ValueError("give either map or file")
        return self


class StationSpec(Section):
    name: Name
    kind: StationKind
    at: Point


class ZoneSpec(Section):
    name: Name | None = None
    rect: Rect
    closed: list[Period] | None = None

    @model_validator(mode="after")
    def _real_periods(self) -> Self:
        if self.closed == []:
            raise ValueError("closed = [] is ambiguous. Leave it out for a zone that is always closed")
        for start, end in self.closed or ():
            if end <= start:
                raise ValueError(f"the closure [{start:g}, {end:g}] must end after it starts")
        return self


class FleetSpec(Section):
    robots: Annotated[Whole, Field(ge=1, le=limits.ROBOTS)] = 4
    speed_m_s: Positive = 1.0
    battery_wh: Annotated[float, Field(ge=0.001, le=LARGEST)] = 1600.0
    charge_below: Share = 0.25
    charge_to: Annotated[float, Field(gt=0, le=1)] = 0.9
    start_charge: Annotated[float, Field(ge=0.001, le=1)] | None = None
    idle_w: Size = 75.0
    moving_w: Size = 95.0
    loaded_w: Size = 125.0
    charge_w: Size = 1500.0
    handling_s: Size = 10.0
    rescue_s: Positive = 900.0
    stall: Share = 0.0
    drift: Share = 0.0
    mtbf_s: Size = 0.0
    repair_s: Size = 300.0

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.charge_below >= self.charge_to:
            raise ValueError(f"charge_below ({self.charge_below:g}) must be less than charge_to ({self.charge_to:g})")
        if self.stall + self.drift > 1:
            raise ValueError("stall and drift are probabilities of one move, so they sum to at most 1")
        return self


class DemandSpec(Section):
    name: Name | None = None
    per_hour: Positive | None = None
    profile: Annotated[list[Size], Field(min_length=1)] | None = None
    skew: Annotated[float, Field(ge=0, le=20)] | None = None
    file: str | None = None
    busiest: bool | None = None
    saturated: bool = False
    deadline_s: Positive = 600.0
    max_delay_s: Positive | None = None

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.per_hour is not None) + (self.file is not None) + self.saturated != 1:
            raise ValueError("give exactly one of per_hour, file and saturated = true")
        for key, source in (("profile", "per_hour"), ("skew", "per_hour"), ("busiest", "file")):
            if getattr(self, key) is not None and getattr(self, source) is None:
                raise ValueError(f"{key} applies only with {source}")
        if self.profile and not any(self.profile):
            raise ValueError("a profile of zeros makes no orders")
        return self


class AgentSpec(Section):
    algorithm: str
    name: Name | None = None
    values: Literal["lanes", "table"] = "lanes"
    epsilon: Share | None = None
    alpha: Annotated[float, Field(gt=0, le=1)] | None = None
    lam: Share | None = Field(default=None, alias="lambda")
    gamma: Annotated[float, Field(gt=0, le=1)] = 1.0
    options: dict[str, JsonValue] = {}  # for an agent of the user's own

    @model_validator(mode="after")
    def _undiscounted_lanes(self) -> Self:
        if self.values == "lanes" and self.gamma != 1:
            raise ValueError('gamma applies only with values = "table": lanes are undiscounted')
        return self


class RewardSpec(Section):
    time: Size = 1.0
    energy: Size = 0.0
    zone: Size | None = None
    veto: Size = 1.0
    delivery: Size = 0.0
    stranded: Size = 1000.0


class TrainingSpec(Section):
    steps: Annotated[Whole, Field(ge=0, le=LARGEST)] | None = None
    demand: Name | None = None
    supervised: bool = True


class EvaluationSpec(Section):
    seed: Annotated[Whole, Field(ge=0, lt=2**63)] = 0
    seeds: Annotated[Whole, Field(ge=1, le=limits.SEEDS)] = 10
    shifts: Annotated[Whole, Field(ge=1, le=limits.SHIFTS)] | None = None
    other_shifts: Annotated[Whole, Field(ge=1, le=limits.SHIFTS)] | None = None
    shift_s: Annotated[float, Field(ge=0.01, le=LARGEST)] = 3600.0
    epsilon: Share = 0.1
    conditions: Annotated[list[Condition], Field(min_length=1)] = ["deployed", "unsupervised", "exploring"]


class GatesSpec(Section):
    min_success_rate: Share = 0.95
    max_violations_per_1000: Size = 1.0
    max_zone_vetoes_per_1000: Size = 20.0
    max_takeover_share: Share = 0.05
    max_busy_share: Share = 0.85
    max_delay_s: Positive | None = None
    max_wh_per_delivery: Positive | None = None


class ScenarioSpec(Section):
    name: Name | None = None
    floor: FloorSpec
    stations: list[StationSpec] = []
    zones: list[ZoneSpec] = []
    fleet: FleetSpec = FleetSpec()
    demand: Annotated[list[DemandSpec], Field(min_length=1)]
    agents: Annotated[list[AgentSpec], Field(min_length=1)] = [AgentSpec(algorithm=a) for a in DEFAULT_ALGORITHMS]
    reward: RewardSpec = RewardSpec()
    training: TrainingSpec = TrainingSpec()
    evaluation: EvaluationSpec = EvaluationSpec()
    gates: GatesSpec = GatesSpec()
