"""The patient rule induction method: boxes in 3D within which a response is high."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from relocus.core.base.errors import InputError
from relocus.core.settings import Search, Summary
from relocus.core.settings.keywords import takes_options
from relocus.core.stats.peeling import MEAN, cover, extent

_QUANTILES = {"mean": MEAN, "median": 0.5, "quartile": 0.25}


@dataclass(frozen=True, eq=False)
class Boxes:
    """PRIM's boxes are listed in the order in which they were found.

    Attributes
    ----------
    labels
        Each point's box, from 1. Boxes overlap in space, so limits alone do not give membership.
    values
        The summary of the response in each box; -inf for a box over the volume cap.
    limits
        The low and high face on each axis, inclusive, of shape (boxes, 3, 2).
    n_boxes
        Boxes up to the last one whose value reaches that of all points. Any later ones are
        merged into one left-over box, which comes last.
    """

    labels: np.ndarray
    values: np.ndarray
    limits: np.ndarray
    n_boxes: int

    @property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.labels)[1:]


class Prim:
    """This runs PRIM on fixed points, sorted once for any number of responses. See `prim`."""

    def __init__(self, points: ArrayLike, settings: Search) -> None:
        points = np.asarray(points, float)
        if points.ndim != 2 or points.shape[1] != 3 or not len(points):
            raise InputError(f"Points must have shape (n, 3); got {points.shape}.")
        if not np.isfinite(points).all():
            raise InputError("Points must be finite; drop the loci that have no position.")
        self._settings = settings
        self._axes = np.ascontiguousarray(points.T)
        self._sorted = np.argsort(self._axes, axis=1, kind="stable").astype(np.uint32)
        low, high = points.min(axis=0), points.max(axis=0)
        margin = 10 * settings.paste * (high - low)
        self._outer = np.column_stack([low - margin, high + margin]).ravel()
        capped = settings.max_volume < 1
        self._max_volume = settings.max_volume * np.prod(high - low) if capped else np.inf

    def __call__(self, response: ArrayLike) -> Boxes:
        response = np.asarray(response, float)
        settings = self._settings
        n = self._axes.shape[1]
        if response.shape != (n,) or not np.isfinite(response).all():
            raise InputError(f"The response must be {n} finite values, one for each point.")
        # A power of two keeps tied responses tied, and leaves room for their sum in 63 bits.
        shift = 62 - n.bit_length() - int(np.frexp(np.abs(response).max())[1])
        whole = np.ldexp(response, shift).astype(np.int64)
        quantile = _QUANTILES[settings.summary]
        order = self._sorted
        if quantile != MEAN:
            order = np.vstack([order, np.argsort(whole, kind="stable").astype(np.uint32)])
        labels, values, limits = cover(
            self._axes,
            order,
            whole,
            self._outer,
            float(settings.peel),
            float(settings.paste) if settings.pasting else None,
            float(settings.min_mass),
            quantile,
            self._max_volume,
        )

        def summarize(members: np.ndarray) -> float:
            if quantile == MEAN:
                return members.sum() / len(members)
            return np.quantile(members, quantile)

        threshold = min(summarize(whole), values.max())
        n_boxes = int(np.flatnonzero(values >= threshold)[-1]) + 1
        if n_boxes < len(values):
            labels = np.minimum(labels, n_boxes + 1)
            values[n_boxes] = summarize(whole[labels > n_boxes])
            limits[n_boxes] = limits[-1]
        values = np.ldexp(values[: n_boxes + 1], -shift)
        limits = limits[: n_boxes + 1]
        if self._max_volume < np.inf:
            for box in range(n_boxes):
                if extent(self._axes, np.flatnonzero(labels == box + 1)) > self._max_volume:
                    values[box] = -np.inf
        return Boxes(labels=labels, values=values, limits=limits.reshape(-1, 3, 2), n_boxes=n_boxes)


@takes_options()
def prim(
    points: ArrayLike,
    response: ArrayLike,
    *,
    peel: float = Search.peel,
    min_mass: float = Search.min_mass,
    pasting: bool = Search.pasting,
    paste: float = Search.paste,
    summary: Summary = Search.summary,
    max_volume: float = Search.max_volume,
) -> Boxes:
    """Find boxes of ``points`` (n, 3) in which ``response`` (n,) is high.

    Peeling, pasting and covering follow Friedman and Fisher (1999). The options are those of
    `relocus.core.settings.Search`. Boxes are aligned with the axes, so they change under rotation,
    and tied coordinates can stall the peeling and leave a large box.
    """
    settings = Search(
        peel=peel,
        min_mass=min_mass,
        pasting=pasting,
        paste=paste,
        summary=summary,
        max_volume=max_volume,
    )
    return Prim(points, settings)(response)
