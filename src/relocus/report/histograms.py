"""The null and FISH histograms as numbers, which the docks, the page and the figures draw."""

from dataclasses import dataclass

import numpy as np

from relocus.core.model.agreement import Agreement
from relocus.core.model.region_tests import RegionTest
from relocus.core.settings import Search
from relocus.core.stats.boxes import threshold
from relocus.core.stats.published import ranked_boxes
from relocus.report.effects import leading_regions
from relocus.report.palette import NEUTRAL, REGION, SIDES
from relocus.results.wording import NULL_WORDING

_BARS = 30
_MOST_PINS = 24
_LEVELS = 8
RANKS = ("Highest box", "Second box", "Third box", "Median box")


@dataclass(frozen=True)
class Pin:
    """A pin marks an observed value. ``region`` is 0 unless the value is a region's."""

    value: float
    label: str
    colour: str
    region: int = 0


@dataclass(frozen=True, eq=False)
class Histogram:
    """Counts of reference values, with the observed ones as pins.

    ``threshold`` is the value that a locus or a box must pass, at a ``level`` such as "q = 0.05".
    """

    title: str
    quantity: str
    counted: str
    counts: np.ndarray
    edges: np.ndarray
    pins: list[Pin]
    threshold: float | None = None
    level: str = ""

    @property
    def limits(self) -> tuple[float, float]:
        """The axis spans the bars and pins, with room on the right for a pin's label."""
        values = [self.edges[0], self.edges[-1], *(pin.value for pin in self.pins)]
        if self.threshold is not None:
            values.append(self.threshold)
        low = min(values)
        width = np.ptp(values)
        return low - 0.03 * width, low + 1.1 * width

    @property
    def pin_heights(self) -> list[float]:
        """The pins' shares of the plot's height step down to the right, to clear the labels."""
        ranks = np.argsort(np.argsort([pin.value for pin in self.pins], kind="stable"))
        return (0.94 - 0.09 * (ranks % _LEVELS)).tolist()


def null_histograms(searched: RegionTest, settings: Search) -> list[Histogram]:
    """Count the null's scores of a locus, its best boxes, or the paper's four ranks of box."""
    if searched.tests_loci:
        return [_score_histogram(searched, settings)]
    boxes = searched.boxes_with_regions(settings.max_q)

    def histogram(column: int, title: str, quantity: str, pins: list[Pin]) -> Histogram:
        # A box over the largest volume has no finite value, and no place on the axis.
        null = searched.null_values[:, column]
        pins = [pin for pin in pins if np.isfinite(pin.value)]
        counted = NULL_WORDING[searched.null].noun
        counts, edges = np.histogram(null[np.isfinite(null)], _BARS)
        least = threshold(null, settings)
        return Histogram(
            title=title,
            quantity=quantity,
            counted=counted,
            counts=counts,
            edges=edges,
            pins=pins,
            threshold=least if np.isfinite(least) else None,
            level=f"p = {settings.max_q:g}",
        )

    if searched.tests_ranks:
        ranked = boxes.fillna({"region": 0}).iloc[ranked_boxes(boxes["value"].to_numpy())]
        return [
            histogram(
                k,
                f"{RANKS[k]}, p = {box.p:.2g}",
                "Mean relocalization in the box (radii)",
                [_pin(box.value, box.region)],
            )
            for k, box in enumerate(ranked.itertuples())
        ]
    values = searched.boxed_loci(settings.max_q).join(boxes.set_index("box")["value"], on="box")
    best = values.groupby("region")["value"].max().head(_MOST_PINS)
    pins = [_pin(value, region) for region, value in best.items()]
    if len(boxes) and not pins:
        pins = [Pin(boxes["value"].max(), "Best", NEUTRAL)]
    return [histogram(0, "The best box of each null draw", "Score of the box", pins)]


def _score_histogram(searched: RegionTest, settings: Search) -> Histogram:
    pins = [_pin(best_score(searched, region), region) for region in leading_regions(searched)]
    counts, edges = np.histogram(searched.null_values[:, 0], _BARS)
    return Histogram(
        title="Scores by chance",
        quantity="Score of a locus (standard deviations)",
        counted=NULL_WORDING[searched.null].noun,
        counts=counts,
        edges=edges,
        pins=pins or [Pin(best_score(searched, 0), "Best locus", NEUTRAL)],
        threshold=searched.constants["least_score"],
        level=f"q = {settings.max_q:g}",
    )


def best_score(searched: RegionTest, region: int) -> float:
    """Give the highest score in a region, or for 0 among the tested loci that are in none."""
    is_tested = searched.loci["p"].to_numpy() < 1
    scores = searched.loci["score"].to_numpy()[is_tested & (searched.membership == region)]
    return float(scores.max(initial=0))


def _pin(value: float, region: int) -> Pin:
    return Pin(value, str(region or ""), REGION if region else NEUTRAL, int(region))


def fish_histogram(fish: Agreement, labels: tuple[str, str]) -> Histogram:
    """Count how far the traces are from their medoid, and pin the structures among them."""
    counts, edges = np.histogram(fish.reference[np.isfinite(fish.reference)], _BARS, (0, 1))
    pins = map(Pin, fish.dissimilarity, (*labels, "Straight line"), (*SIDES, NEUTRAL), strict=True)
    quantity = "Procrustes dissimilarity to the medoid trace"
    return Histogram("Misfit to the medoid", quantity, "Traces", counts, edges, list(pins))
