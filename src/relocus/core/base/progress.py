"""The callback through which long work reports, and is cancelled."""

from collections.abc import Callable
from time import monotonic

# Called with the share done (0 to 1) and the current step. It may raise to cancel.
Progress = Callable[[float, str], None]
Announce = Callable[[str], object]  # is given lines that are worth keeping in a log

_TOO_EARLY_SECONDS = 2
_TOO_EARLY_SHARE = 0.01


def silent(done: float, message: str) -> None:
    """Report nothing."""


def portion(progress: Progress, start: float, end: float, prefix: str = "") -> Progress:
    """Make the callback for a step that takes the bar from ``start`` to ``end``."""
    return lambda done, message: progress(start + done * (end - start), prefix + message)


class TimeLeft:
    """A timer turns the share done into "about 4 min left", or "" if it is too early to tell."""

    def __init__(self) -> None:
        self._start = monotonic()

    def __call__(self, done: float) -> str:
        spent = monotonic() - self._start
        if spent < _TOO_EARLY_SECONDS or not _TOO_EARLY_SHARE <= done < 1:
            return ""
        return f"about {format_duration(spent * (1 - done) / done)} left"


def format_duration(seconds: float) -> str:
    """Write a duration no more finely than an estimate deserves."""
    if seconds < 90:
        return f"{5 * max(1, round(seconds / 5))} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
