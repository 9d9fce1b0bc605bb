"""A Gymnasium environment as the learners see it: states and actions numbered from 0, and one episode at a time."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium import spaces

from policies.methods.options import whole
from warehouse.arrays import Bools
from warehouse.errors import InputError

Env = gymnasium.Env[Any, Any]
MAX_STEPS = 10_000  # for an environment with no limit of its own: a policy that goes in circles must not hang the run


class Seen(NamedTuple):
    """What a learner is shown at one step."""

    observation: Any
    state: int | None  # None where observations cannot be numbered
    allowed: Bools | None  # [action]; None: all


class States:
    """Numbers the observations of a Discrete or MultiDiscrete space, or a Tuple of Discrete. `count` is 0 otherwise."""

    def __init__(self, space: spaces.Space[Any]) -> None:
        self._space = space
        parts: Any = space.spaces if isinstance(space, spaces.Tuple) else [space]
        if isinstance(space, spaces.MultiDiscrete):
            self._sizes, self._starts = space.nvec.ravel().tolist(), space.start.ravel().tolist()
        elif all(isinstance(part, spaces.Discrete) for part in parts):
            self._sizes, self._starts = [int(part.n) for part in parts], [int(part.start) for part in parts]
        else:
            self._sizes, self._starts = [], []
        self.count: int = math.prod(self._sizes) if self._sizes else 0

    def seen(self, observation: Any, allowed: Bools | None = None) -> Seen:
        return Seen(observation, self.number(observation) if self.count else None, allowed)

    def number(self, observation: Any) -> int:
        parts = (observation,) if isinstance(self._space, spaces.Discrete) else np.ravel(observation)
        state = 0
        for part, start, size in zip(parts, self._starts, self._sizes, strict=True):
            if not start <= part < start + size:
                raise InputError(f"the observation {observation!r} is not in {self._space}", "env")
            state = state * size + int(part) - start
        return state

    def observation(self, state: int) -> Any:
        parts = np.add(np.unravel_index(state, self._sizes), self._starts)
        if isinstance(self._space, spaces.MultiDiscrete):
            return parts.reshape(self._space.shape)
        return tuple(parts.tolist()) if isinstance(self._space, spaces.Tuple) else int(parts[0])


def made(env: Env | str) -> Env:
    """The environment itself, or the one with this Gymnasium id."""
    try:
        return gymnasium.make(env) if isinstance(env, str) else env
    except gymnasium.error.Error as error:
        raise InputError(str(error), "env") from None


def offered(env: Env, attribute: str) -> Any:
    """An attribute of the environment inside any wrappers, or None."""
    return getattr(getattr(env, "unwrapped", env), attribute, None)


class Episodes:
    """Runs an environment, checks what it gives, and keeps each episode's return and length."""

    def __init__(self, env: Env | str, count: int, max_steps: int | None, seed: int | None) -> None:
        self._env = env = made(env)
        space = getattr(env, "action_space", None)
        if not isinstance(space, spaces.Discrete):
            raise InputError("it should be a Gymnasium environment with Discrete actions", "env")
        self.actions, self._first_action = int(space.n), int(space.start)
        self.states = States(env.observation_space)
        count = whole("episodes", count)
        self._seed = None if seed is None else whole("seed", seed, least=0)
        own_limit = getattr(getattr(env, "spec", None), "max_episode_steps", None) or offered(env, "max_steps")
        self._max_steps = (own_limit or MAX_STEPS) if max_steps is None else whole("max_steps", max_steps)
        self.returns, self.lengths = np.zeros(count), np.zeros(count, int)
        self.truncated = np.zeros(count, bool)
        self.number = self.steps = 0
        self.largest_reward = 0.0
        self.draw = _draws(self._seed).__next__

    def reset(self, number: int) -> Seen:
        self.number = number
        self._return, self._length = 0.0, 0
        return self._seen(*self._env.reset(seed=None if number else self._seed))

    def step(self, action: int) -> tuple[float, Seen | None, bool]:
        """The reward, what is seen next (None if the episode terminated), and whether the episode is over."""
        observation, given, terminated, truncated, info = self._env.step(action + self._first_action)
        reward = float(given)
        if not math.isfinite(reward):
            raise InputError(f"it gave a reward of {reward} in episode {self.number}", "env")
        self.largest_reward = max(self.largest_reward, abs(reward))
        self._return += reward
        self._length += 1
        self.steps += 1
        over = bool(terminated or truncated or self._length >= self._max_steps)
        if over:
            self.returns[self.number], self.lengths[self.number] = self._return, self._length
            self.truncated[self.number] = not terminated
        return reward, None if terminated else self._seen(observation, info, over), over

    def _seen(self, observation: Any, info: dict[str, Any], over: bool = False) -> Seen:
        allowed = info.get("action_mask")
        if allowed is not None:
            allowed = np.array(allowed, bool)
            if allowed.shape != (self.actions,) or not (over or any(allowed.tolist())):
                cause = f"action_mask should have {self.actions} entries and allow an action, not {allowed.astype(int)}"
                raise InputError(cause, "env")
            if over and not allowed.any():
                allowed = None
        return self.states.seen(observation, allowed)


def _draws(seed: int | None) -> Iterator[float]:
    """Uniform on [0, 1), and independent of the environment's generator, which gets the same seed."""
    generator = np.random.default_rng(np.random.SeedSequence(seed).spawn(1)[0])
    while True:
        yield from generator.random(4096).tolist()
