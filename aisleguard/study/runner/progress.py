"""Telling how far a study has got."""

from collections.abc import Callable

Progress = Callable[[int, int], None]  # work done, and work in all

BAR_STEPS = 1000


def part_of(progress: Progress, start: float, end: float) -> Progress:
    """For one piece of the work, which fills the bar from one share to another."""
    return lambda done, total: progress(round(BAR_STEPS * (start + (end - start) * done / max(total, 1))), BAR_STEPS)
