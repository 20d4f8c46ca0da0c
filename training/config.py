"""A training run's settings, read from TOML and checked before any work."""

import contextlib
import os
import re
import tomllib
from collections.abc import Collection, Mapping
from importlib import resources
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

import numpy as np
import pydantic
import tomli_w
from pydantic import Field

from hearts_env.errors import HeartsError, shown, suggestion
from hearts_env.nn.layers import BUILT_IN_MODULE, MAX_DEPTH, MAX_WIDTH, Architecture
from hearts_env.rules import FIELDS, Rules
from hearts_env.util.importing import import_object

from .rule_mix import RuleMix

CONFIG_FORMAT = 1
MAX_CONFIG_BYTES = 2**20
MAX_NESTING = 32
"""The most parts of a dotted key, which tomllib reads in quadratic time, and of any nesting."""
USUAL_COMPARISONS = 50
MAX_DEALS_PER_UPDATE = 2**18
Observation = Literal["features", "vector", "tokens"]
OBSERVATIONS = get_args(Observation)

_LONG_KEY = re.compile(
    rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){{{MAX_NESTING}}}"""
)
_TOO_DEEP = f"A config's keys and values may be nested at most {MAX_NESTING} deep."

Share = Annotated[float, Field(ge=0, le=1)]
Weight = Annotated[float, Field(ge=0)]
Widths = Annotated[
    list[Annotated[int, Field(ge=1, le=MAX_WIDTH)]], Field(min_length=1, max_length=MAX_DEPTH)
]


def _lower_case(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


AnyCase = pydantic.BeforeValidator(_lower_case)


def _importable_name(value: Any) -> Any:
    """A run stores only the name of a class or function, so it must be found again by that."""
    if not callable(value):
        return value
    name = f"{getattr(value, '__module__', '')}:{getattr(value, '__qualname__', '')}"
    with contextlib.suppress(HeartsError):
        if import_object(name) is value:
            return name
    raise ValueError(
        f"{shown(value)} cannot be found by its name. Give a class or a function that is defined "
        "at the top level of a module, script or notebook."
    )


CodeName = Annotated[str, pydantic.BeforeValidator(_importable_name)]


class Section(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(
        extra="forbid", strict=True, frozen=True, allow_inf_nan=False
    )

    @pydantic.model_validator(mode="before")
    @classmethod
    def _known_keys(cls, table: Any) -> Any:
        if not isinstance(table, dict):
            return table
        lowered = {_lower_case(key): value for key, value in table.items()}
        if len(lowered) < len(table):
            raise ValueError("a key is given twice, in different letter case.")
        for key in lowered.keys() - cls.model_fields.keys():
            hint = _other_place(key) or suggestion(key, cls.model_fields)
            raise ValueError(f"unknown key {shown(key)}. {hint}")
        return lowered


class NetworkConfig(Section):
    module: CodeName = BUILT_IN_MODULE
    """`package.module:Class` of your own `nn.Module`, in place of the built-in policy network."""
    options: dict[str, Any] = {}
    """Keyword arguments for that class."""
    observation: Annotated[Observation, AnyCase] = "features"
    """What that class is given."""
    table: Widths = list(Architecture.table)
    """Hidden widths of the built-in network's part that reads the table."""
    card: Widths = list(Architecture.card)
    """Hidden widths of its part that scores each card."""
    critic: Widths = list(Architecture.critic)
    critic_suit: int = Field(default=0, ge=0, le=MAX_WIDTH)
    """Above 0, the critic reads each suit this wide; `critic` is then its width and its blocks'."""
    belief: Widths = list(Architecture.belief)
    any_rules: bool = False
    """Whether the networks are told the rules and fit any seats. Mixed rules turn this on."""

    def architecture(self, players: int) -> Architecture:
        return Architecture(
            players, **self.model_dump(exclude={"module", "options", "observation"})
        )


class PPOConfig(Section):
    deals_per_update: int = Field(default=1024, ge=1, le=MAX_DEALS_PER_UPDATE)
    """Over all workers together."""
    rules_per_update: int = Field(default=8, ge=1, le=256)
    """Under mixed rules, how many sets each worker draws and shares its deals among."""
    minibatches: int = Field(default=6, ge=1, le=4096)
    learning_rate: float = Field(default=5e-3, gt=0, le=1)
    decay_from: Share = 0.2
    """The share of the budget after which the learning rate falls linearly to zero."""
    weight_decay: Share = 0.05
    entropy: Weight = 0.12
    final_entropy: Weight = 0.02
    """The entropy bonus moves linearly from `entropy` to this."""
    gae_lambda: Share = 0.75
    clip: float = Field(default=0.2, gt=0)
    max_gradient_norm: float = Field(default=1.0, gt=0)
    policy_share: float = Field(default=0.35, gt=0, le=1)
    """The share of decisions that the policy trains on, drawn by how much each has to teach."""
    critic_share: Share = 0.5
    """The share that the critic trains on. At 0 it and the belief network stay as they start."""
    value_weight: float = Field(default=0.5, gt=0)
    """That of the squared error of a module's own "value", beside the policy's loss."""
    critic_first: Share = 0
    """The share of the budget for which the policy waits, while a new critic catches up."""


class LookaheadConfig(Section):
    comparisons: float = Field(default=0, ge=0, le=1000)
    """About how many decisions a deal to try a second way. 0 is USUAL_COMPARISONS."""
    depth: int = Field(default=4, ge=0, le=100)
    """The choices made after each of the two moves, before the critic judges."""
    reach: float = Field(default=0.3, ge=0.01, le=100)
    """How far behind, in points of a 26-point deal, a move may seem and still be tried often."""


class DistillationConfig(Section):
    teachers: dict[str, Weight] = {}
    """Checkpoints, each with the weight of its logits in the mean that the policy learns."""
    match_teacher: str | None = None
    """The change that the scores make to this one's logits is added. The others never see them."""
    temperature: float = Field(default=4, ge=0.01, le=100)


class MatchesConfig(Section):
    share: float = Field(default=0.6, gt=0, le=1)
    """When playing to win, the other deals stay single, so it still plays for the margin."""
    endgame: Share = 0
    """The share of a match's deals that are drawn from its very end, and not evenly."""


class HooksConfig(Section):
    loss: CodeName | None = None
    """`package.module:function`, whose result is added to the policy's loss."""
    reward: CodeName | None = None
    """The same, for what each finished deal pays."""
    trick_reward: CodeName | None = None
    """The same, for what each trick pays besides."""


class OpponentsConfig(Section):
    self_play: Weight = 1.0
    """This, `league` and each of `named` weigh the share of deals played against them."""
    league: Weight = 0.0
    named: dict[str, Weight] = {}
    learner_seats: int | None = Field(default=None, ge=1, le=5)
    """The learner's seats against other players. By default each deal draws a number."""
    league_size: int = Field(default=8, ge=1, le=256)
    snapshot_every: int = Field(default=50, ge=1)
    """Updates between the league's snapshots."""

    @pydantic.model_validator(mode="after")
    def _someone_to_play(self) -> Self:
        if not self.self_play + self.league + sum(self.named.values()):
            raise ValueError("one of self_play, league and named must have a weight above 0.")
        return self


class MonitorConfig(Section):
    every_seconds: float = Field(default=45, gt=0, le=60)
    """The time between checkpoints."""
    keep: int = Field(default=12, ge=0, le=10_000)
    """How many checkpoints to keep besides the latest and the best."""
    opponents: list[str] = ["heuristic"]
    """Each checkpoint is scored against these. The first decides which is the best."""
    deals: int = Field(default=200, ge=2, le=1_000_000)
    final_opponents: list[str] = ["random", "heuristic", "shooter"]
    final_deals: int = Field(default=2000, ge=2, le=1_000_000)


class Config(Section):
    format: Literal[1] = 1
    minutes: float | None = Field(default=None, gt=0)
    """The budget in wall-clock time. Give this or `deals`."""
    deals: int | None = Field(default=None, ge=1)
    """The budget in deals, with which a seed always gives the same weights on one machine."""
    seed: int = Field(default=0, ge=0, lt=2**63)
    start_from: str | None = None
    """A checkpoint's name or path, whose weights the run starts with."""
    critic_from: str | None = None
    """Another checkpoint, from which the critic's shape and weights come instead."""
    algorithm: Annotated[Literal["ppo", "counterfactual", "distillation"] | None, AnyCase] = None
    """By default PPO, unless `lookahead.comparisons` or `distillation.teachers` is given."""
    objective: Annotated[Literal["margin", "win"], AnyCase] = "margin"
    workers: int | None = Field(default=None, ge=1, le=256)
    """Processes on this machine. By default one a core, up to 8; one on a GPU."""
    device: Annotated[Literal["auto", "cpu", "cuda"], AnyCase] = "auto"
    precision: Annotated[Literal["auto", "float32", "bfloat16"], AnyCase] = "auto"
    rules: dict[str, Any] | list[dict[str, Any]] = {}
    """A `preset`, and any field of `Rules`. Lists and ranges are drawn from: see `RuleMix`."""
    network: NetworkConfig = NetworkConfig()
    ppo: PPOConfig = PPOConfig()
    lookahead: LookaheadConfig = LookaheadConfig()
    distillation: DistillationConfig = DistillationConfig()
    matches: MatchesConfig = MatchesConfig()
    hooks: HooksConfig = HooksConfig()
    opponents: OpponentsConfig = OpponentsConfig()
    monitor: MonitorConfig = MonitorConfig()

    @pydantic.field_validator("rules", mode="before")
    @classmethod
    def _preset_name(cls, rules: Any) -> Any:
        tables = rules if isinstance(rules, list) else [rules]
        tables = [{"preset": table} if isinstance(table, str) else table for table in tables]
        if not all(isinstance(table, dict) for table in tables):
            raise ValueError(f"should be a table, or a list of tables, not {shown(rules)}.")
        return tables if isinstance(rules, list) else tables[0]

    @pydantic.model_validator(mode="after")
    def _possible(self) -> Self:
        if (self.minutes is None) == (self.deals is None):
            raise ValueError("give exactly one budget: minutes or deals.")
        examples = self.rule_mix.examples()
        if self.objective == "win" and all(rules.deals == 1 for rules in examples):
            raise ValueError("objective 'win' needs matches, but rules.deals is 1.")
        if (self.opponents.learner_seats or 1) >= (fewest := min(r.players for r in examples)):
            raise ValueError(f"opponents.learner_seats must be less than {fewest}.")
        if any(rules.teams for rules in examples) and (self.opponents.learner_seats or 0) % 2:
            raise ValueError("opponents.learner_seats must be even: under teams it holds pairs.")
        if (self.chosen_algorithm == "distillation") != any(self.distillation.teachers.values()):
            raise ValueError("distillation, and no other algorithm, needs distillation.teachers.")
        if not self.ppo.critic_share and self.chosen_algorithm != "distillation":
            raise ValueError("ppo.critic_share must be above 0, except in distillation.")
        if not self.ppo.critic_share and self.ppo.critic_first:
            raise ValueError("ppo.critic_first needs a ppo.critic_share above 0.")
        if self.critic_from is not None and self.start_from is None:
            raise ValueError("critic_from needs start_from.")
        others = self.opponents.league + sum(self.opponents.named.values())
        if self.chosen_algorithm == "counterfactual" and others:
            raise ValueError("counterfactual learning needs pure self-play, with no opponents.")
        if (self.workers or 1) > self.ppo.deals_per_update:
            raise ValueError("workers must not be more than ppo.deals_per_update.")
        return self

    @property
    def rule_mix(self) -> RuleMix:
        return RuleMix(self.rules)

    @property
    def game_rules(self) -> Rules:
        """Of mixed rules, those on which the run is scored."""
        return self.rule_mix.first()

    @property
    def chosen_algorithm(self) -> str:
        unless_taught = "counterfactual" if self.lookahead.comparisons else "ppo"
        return self.algorithm or ("distillation" if self.distillation.teachers else unless_taught)

    @property
    def code_names(self) -> list[str]:
        """The user's own classes and functions, other than opponents."""
        module = [self.network.module] * (self.network.module != BUILT_IN_MODULE)
        return module + self.hook_names

    @property
    def hook_names(self) -> list[str]:
        return list(self.hooks.model_dump(exclude_none=True).values())

    @property
    def policy_names(self) -> dict[str, list[str]]:
        """The opponents, by the key that names them."""
        return {
            "opponents.named": list(self.opponents.named),
            "monitor.opponents": self.monitor.opponents,
            "monitor.final_opponents": self.monitor.final_opponents,
        }

    def to_dict(self) -> dict[str, Any]:
        """Every setting, as data that TOML can hold.

        The rules stay as given: spelt out in full, they would silently mask another `preset`.
        """
        table = self.model_dump(exclude_none=True)
        return table | {"rules": _without_none(self.rules)}


def _without_none(rules: Any) -> Any:
    if isinstance(rules, list):
        return [_without_none(table) for table in rules]
    return {key: value for key, value in rules.items() if value is not None}


def _other_place(key: str) -> str | None:
    """A hint for a key that is spelt right but stands in the wrong table."""
    if key in Config.model_fields:
        return "It belongs at the top, before the first [table]."
    tables: dict[str, Collection[str]] = {"rules": ("preset", *FIELDS)}
    for name, field in Config.model_fields.items():
        if isinstance(field.default, Section):
            tables[name] = type(field.default).model_fields
    return next((f"Did you mean '{t}.{key}'?" for t, keys in tables.items() if key in keys), None)


def shipped_configs() -> dict[str, Path]:
    folder = Path(str(resources.files("hearts_training.configs")))
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def load_config(source: str | Path, settings: Mapping[str, Any] | None = None) -> Config:
    """A config from a TOML file or a shipped name, with `settings` (dotted keys) on top."""
    path, shipped = Path(source), shipped_configs()
    if not path.is_file():
        if (name := str(source).lower().removesuffix(".toml")) not in shipped:
            raise HeartsError(
                f"There is no config {shown(str(source))}. {suggestion(name, shipped)}"
            )
        path = shipped[name]
    if path.stat().st_size > MAX_CONFIG_BYTES:
        raise HeartsError(f"{path} is larger than a config may be ({MAX_CONFIG_BYTES:,} bytes).")
    try:
        text = path.read_text(encoding="utf-8-sig")
        table = None if _LONG_KEY.search(text) else tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise HeartsError(f"{path} is not TOML in UTF-8: {error}") from None
    if table is None:
        raise HeartsError(f"{path} has a key of too many parts. {_TOO_DEEP}")
    return parse_config(table, settings)


def parse_config(table: Mapping[str, Any], settings: Mapping[str, Any] | None = None) -> Config:
    if not isinstance(settings, Mapping | None):
        raise HeartsError(f"overrides must be a dict, not {shown(settings)}.")
    merged = _plain(table)
    for key, value in _plain(settings or {}).items():
        if key.count(".") >= MAX_NESTING:
            raise HeartsError(f"The key {shown(key)} has too many parts. {_TOO_DEEP}")
        path = key.split(".", 2)  # A named opponent's own name may hold dots.
        if key.lower() in ("minutes", "deals"):  # One kind of budget replaces the other.
            merged = {k: v for k, v in merged.items() if k.lower() not in ("minutes", "deals")}
        merged = _with_value(merged, path, value)
    if _is_deeper(merged, MAX_NESTING):
        raise HeartsError(_TOO_DEEP)
    if isinstance(version := merged.get("format"), int) and version > CONFIG_FORMAT:
        raise HeartsError(f"This config has format {version}, which needs a newer hearts-env.")
    try:
        config = Config.model_validate(merged)
    except pydantic.ValidationError as error:
        raise HeartsError(f"Bad config: {' '.join(map(_described, error.errors()))}") from None
    try:
        tomli_w.dumps(config.to_dict())
    except TypeError as error:
        raise HeartsError(f"Bad config: a run could not store it. {error}.") from None
    return config


def _plain(data: Any, depth: int = MAX_NESTING + 1) -> Any:
    """Python's tuples, paths, rules and NumPy's numbers, as TOML would have given them."""
    if not depth:
        raise HeartsError(_TOO_DEEP)
    if isinstance(data, Rules):
        data = {"preset": "standard"} | data.to_dict()
    if isinstance(data, Mapping):
        keys = [_plain(key) for key in data]
        if odd := [key for key in keys if not isinstance(key, str)]:
            raise HeartsError(f"A config's keys must be text, not {shown(odd[0])}.")
        return {k: _plain(v, depth - 1) for k, v in zip(keys, data.values(), strict=True)}
    if isinstance(data, list | tuple):
        return [_plain(value, depth - 1) for value in data]
    if isinstance(data, np.generic | np.ndarray):
        return data.tolist()
    return os.fspath(data) if isinstance(data, os.PathLike) else data


def _is_deeper(data: Any, depth: int) -> bool:
    if not isinstance(data, dict | list):
        return False
    inner = data.values() if isinstance(data, dict) else data
    return not depth or any(_is_deeper(value, depth - 1) for value in inner)


def _with_value(table: Any, path: list[str], value: Any) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise HeartsError(f"Cannot set {shown(path[0])} inside {shown(table)}, which is no table.")
    key = next((key for key in table if key.lower() == path[0].lower()), path[0])
    if len(path) == 1:
        return table | {key: value}
    inner = table.get(key, {})
    if key.lower() == "rules" and isinstance(inner, str):
        inner = {"preset": inner}
    return table | {key: _with_value(inner, path[1:], value)}


def _described(problem: Mapping[str, Any]) -> str:
    place = ".".join(map(str, problem["loc"]))
    if problem["type"] == "value_error":
        return f"{place}: {problem['ctx']['error']}".removeprefix(": ")
    wanted = "should be a table" if problem["type"] == "model_type" else problem["msg"]
    return f"{place}: {wanted.removeprefix('Input ')}, not {shown(problem['input'])}."
