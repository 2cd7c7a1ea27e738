"""Find the samples that look swapped, the outliers, and the groups that the sheet does not have."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.linalg import eigh, null_space

from relocus.core.model.sample_checks import HiddenGroups, Outlier, SampleChecks, Swap
from relocus.core.model.sheet import Sheet
from relocus.core.settings.testing import MOST_HIDDEN
from relocus.core.stats.cohort.likeness import (
    MOST_MOVES,
    chance_spread,
    distance_noise,
    fit_likeness,
    mismatched,
    relabelled,
)

OUTLIER_TIMES = 2.0
OUTLIER_GAP = 1.5  # over nine in ten of the other samples
OUTLIER_Z = 5.0  # standard deviations of a distance
HIDDEN_TIMES = 1.5  # the most that chance would give
_STRETCHES = 5, 15  # of the region, whose agreement shows how far chance goes
_MOST_SWAPPED = 0.15  # of the samples
_MOST_NAMED = 3  # of the hidden factors
_FOLLOWS = 0.8  # the adjusted R2 from which a column explains a hidden factor
_MOST_OWN_LEVELS = 10  # of a column; each takes the memory of all pairs of samples
_WILD = 0.99  # pixels that vary more than this quantile are scaled down to it


def unchecked(sheet: Sheet) -> SampleChecks:
    return SampleChecks(0, pd.DataFrame(index=pd.Index(sheet.samples, name="sample")))


def check_samples(
    scales: Sequence[np.ndarray], noise: np.ndarray, sheet: Sheet, terms: Sequence[str]
) -> SampleChecks:
    """Check the samples against the sheet, in each of ``scales`` (places, samples), finest first.

    The places are in genomic order, have a mean of 0 and vary about alike. ``noise`` is the
    variance that is expected of each sample at its depth, up to a factor. Hidden factors are
    sought in what the columns named in ``terms`` leave.
    """
    views = [_products(values) for values in scales]
    swaps, mended = _swaps(views, sheet)
    labels = _with_own_levels(_labels(mended))
    given = sheet.model_matrix(terms).to_numpy()
    strays = []
    outlying = np.zeros(len(sheet), bool)
    hidden = []
    for products, independent in views:
        fit = fit_likeness(products, labels)
        # Where batches or people differ far more than libraries, a sample's own is mostly error.
        error = distance_noise(fit, independent)
        least = max(np.median(np.diag(products) / noise) / 10, error / np.median(noise))
        own = np.maximum(fit.own, noise * least)
        others = np.array([np.delete(own / noise, k) for k in range(len(sheet))])
        usual, high = np.quantile(others, [0.5, 0.9], axis=1)
        strays.append(own / noise / usual)
        is_alone = own / noise >= OUTLIER_GAP * high * (1 + 3 * np.sqrt(2 / independent))
        is_clear = own - usual * noise >= OUTLIER_Z * error
        outlying |= is_alone & is_clear & (strays[-1] >= OUTLIER_TIMES)
        same = labels["individual"][:, np.newaxis] == labels["individual"]
        expected = np.diag(own) + fit.shared["individual"] * same
        factors, sizes = _hidden_factors(products, expected, given)
        hidden.append((factors, sizes, sizes / chance_spread(len(sheet), independent)))
    scores = unchecked(sheet).scores.assign(stray=np.max(strays, axis=0))
    outliers = [Outlier((str(name),), times) for name, times in scores["stray"][outlying].items()]
    groups: list[HiddenGroups] = []
    unless_swapped: list[HiddenGroups] = []
    clearest = max(hidden, key=lambda each: each[2].max(initial=0))
    for number, (factor, times, excess) in enumerate(zip(*clearest, strict=True), 1):
        scores[f"hidden{number}"] = factor
        if number > _MOST_NAMED or excess < HIDDEN_TIMES:
            continue
        by_swaps = bool(swaps) and _explained(factor, mended, terms) >= _FOLLOWS
        smaller = _smaller_side(factor)
        samples = tuple(scores.index[smaller])
        if np.ptp(labels["individual"][smaller]):
            column = _column_of(factor, sheet, terms)
            lean = _explained(factor, sheet, ["condition"]) if "condition" in terms else 0.0
            found = HiddenGroups(number, samples, times, column, lean)
            (unless_swapped if by_swaps else groups).append(found)
        elif not by_swaps and not (outlying & smaller).any():
            outliers.append(Outlier(samples, times))
            outlying |= smaller
    return SampleChecks(
        pixels=len(scales[0]),
        scores=scores,
        swaps=tuple(swaps),
        outliers=tuple(outliers),
        groups=tuple(groups),
        unless_swapped=tuple(unless_swapped),
    )


def _labels(sheet: Sheet) -> dict[str, np.ndarray]:
    """Number the samples' levels, in order of appearance, in each column that may be wrong."""
    columns = sheet.table.filter(["individual", "condition", "batch"])
    return {str(name): pd.factorize(column)[0] for name, column in columns.items()}


def _with_own_levels(labels: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Add a column for each batch and condition, the smallest first, where there are over two.

    Some lie further from the rest than others do, and that must not count against their samples.
    """
    added = {}
    for name in sorted(labels.keys() - {"individual"}):
        if len(sizes := np.bincount(labels[name])) > 2:
            for level in np.argsort(sizes, kind="stable")[:_MOST_OWN_LEVELS]:
                added[f"{name} {level}"] = labels[name] == level
    return labels | added


def _swaps(views: list[tuple[np.ndarray, float]], sheet: Sheet) -> tuple[list[Swap], Sheet]:
    """List the samples that look swapped, and give the sheet as the maps would have it."""
    stated = _labels(sheet)
    labels = stated
    for products, independent in views:
        labels = relabelled(products, labels, independent)
    # Many samples on the wrong side are no slip, but a hidden group that leans on the column.
    most = np.clip(_MOST_SWAPPED * len(sheet), 2, MOST_MOVES / 2)
    labels = {
        name: codes if np.sum(codes != stated[name]) <= most else stated[name]
        for name, codes in labels.items()
    }
    columns = {name: np.asarray(sheet.table[name].unique())[labels[name]] for name in labels}
    moves = [(k, name) for name in labels for k in np.flatnonzero(labels[name] != stated[name])]
    swaps = [Swap(sheet.samples[k], name, columns[name][k]) for k, name in moves]
    moved = {k for k, _ in moves}
    strangers: dict[int, int] = {}
    for products, independent in views:
        strangers = mismatched(products, labels, independent) | strangers
    for sample, other in sorted(strangers.items()):
        if sample in moved or other not in moved:  # or else it is the other that is out of place
            swaps.append(Swap(sheet.samples[sample], "sample", sheet.samples[other]))
            columns["individual"][sample] = columns["individual"][other]
    return swaps, sheet.assign(**columns)


def _products(values: np.ndarray) -> tuple[np.ndarray, float]:
    """Give the samples' mean cross products, and how many independent places they are worth."""
    sizes = (values**2).mean(axis=1, keepdims=True)
    values = values / np.sqrt(np.maximum(sizes / max(np.quantile(sizes, _WILD), 1e-300), 1))
    products = values.T @ values / len(values)
    variances = np.diag(products)
    # By chance, a product of Gaussian values has this variance over their number.
    usual = np.outer(variances, variances) + products**2
    worth = float(len(values))
    for count in _STRETCHES:
        stretches = np.array_split(values, count)
        scatter = sum((each.T @ each - len(each) * products) ** 2 for each in stretches)
        worth = min(worth, len(values) ** 2 * (1 - 1 / count) / np.mean(scatter / usual))
    return products, max(1.0, worth)


def _hidden_factors(
    products: np.ndarray, expected: np.ndarray, given: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Give the leading factors (factors, samples), and their variances over those of the rest.

    They are found among the residuals of ``given``. But a factor may lean on the condition, and
    to adjust for only its residual would keep that bias while taking away its variance. So a
    sample's score is its covariance with the residual, over all pixels, less that of noise.
    """
    columns = np.column_stack([np.ones(len(products)), given])
    basis = null_space((columns / np.linalg.norm(columns, axis=0).clip(1e-300)).T, 1e-9)
    if (count := min(MOST_HIDDEN, basis.shape[1] - 1)) < 1:
        return np.empty((0, len(products))), np.empty(0)
    variances, axes = eigh(basis.T @ products @ basis, basis.T @ expected @ basis)
    variances = variances[::-1]
    contrasts = (basis @ axes).T[::-1][:count]
    rest = np.array([variances[k + 1 :].mean() for k in range(count)]).clip(1e-300)
    factors = contrasts @ products - rest[:, np.newaxis] * (contrasts @ expected)
    factors -= factors.mean(axis=1, keepdims=True)
    factors /= factors.std(axis=1, keepdims=True).clip(1e-300)
    factors *= np.copysign(1, (factors**3).sum(axis=1, keepdims=True))
    return factors, variances[:count] / rest


def _smaller_side(factor: np.ndarray) -> np.ndarray:
    """Cut the samples' scores where the two sides differ most, and mark the smaller side."""
    ordered = np.sort(factor)
    below = np.arange(1, len(factor))
    between = np.cumsum(ordered)[:-1] ** 2 / (below * below[::-1])
    above = factor > ordered[between.argmax()]
    return above if above.mean() <= 0.5 else ~above


def _column_of(factor: np.ndarray, sheet: Sheet, terms: Sequence[str]) -> str | None:
    """Name the column, beyond ``terms``, that best explains a factor, if any does so well.

    One that the condition is confounded with is passed over, since a test would refuse it.
    """
    fits = {}
    others = [name for name in terms if name != "condition"]
    tested = sheet.rank(terms) - sheet.rank(others)
    for name in sheet.factors:
        if name in (*terms, *sheet.faults, "individual") or sheet.table[name].isna().any():
            continue
        if not 0 < sheet.rank([name]) < len(sheet) // 2:
            continue
        if sheet.rank([*terms, name]) - sheet.rank([*others, name]) == tested:
            fits[name] = _explained(factor, sheet, [name])
    best = max(fits, key=fits.__getitem__, default=None)
    return best if best and fits[best] >= _FOLLOWS else None


def _explained(factor: np.ndarray, sheet: Sheet, names: Sequence[str]) -> float:
    """Give the adjusted R2 of some columns for a factor, whose variance is 1."""
    columns = sheet.model_matrix(names).to_numpy()
    columns = columns - columns.mean(axis=0)
    left = factor - columns @ np.linalg.lstsq(columns, factor)[0]
    return 1 - left.var() * (len(sheet) - 1) / max(1, len(sheet) - 1 - sheet.rank(names))
