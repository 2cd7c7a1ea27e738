"""The tables of a nucleus. A ``spread`` is a root mean square departure over the kept fits."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist

from relocus.core.features.position_checks import CHECK_COLUMNS, position_check
from relocus.core.features.sites import blank_zeros
from relocus.core.model.design import Contrast
from relocus.core.model.nucleus import TEST_COLUMNS, NuclearModel, RadialTest

_RADIAL = "inward", "outward"
_CONTACT = "lost", "gained"
_TESTED = [*TEST_COLUMNS, "tested"]
_PLACE = ["chrom", "start", "end"]


def structures(model: NuclearModel) -> pd.DataFrame:
    fits = model.arrangements.coordinates
    radial = model.positions.radial
    spread = _spread(model.arrangements.radii, radial)
    scatter = np.sqrt(fits.var(axis=0, ddof=1).sum(axis=-1))
    tables = [
        model.bins.table.assign(
            **dict(zip("xyz", fits[0, k].T.astype(float), strict=True)),
            radial=radial[k],
            radial_spread=spread[k],
            place_spread=scatter[k].astype(float),
            eigenvector=model.positions.eigenvector[k].astype(float),
            hub=blank_zeros(model.hub_of_locus),
        )
        for k in range(len(radial))
    ]
    return _stacked("condition", model.contacts.design.conditions, tables)


def territories(model: NuclearModel) -> pd.DataFrame:
    members = _chromosome_members(model)
    radial = model.positions.radial @ members
    spread = _spread(model.arrangements.radii @ members, radial)
    fits = model.arrangements.coordinates
    sizes = np.stack(
        [fits[:, :, chain].var(axis=2).sum(axis=-1) for chain in model.bins.chains], -1
    )
    sizes = np.sqrt(sizes, dtype=float)
    tables = [
        _chromosome_table(model).assign(
            radial=radial[k],
            radial_spread=spread[k],
            size=sizes[:, k].mean(axis=0),
            size_spread=sizes[:, k].std(axis=0, ddof=1),
        )
        for k in range(len(radial))
    ]
    return _stacked("condition", model.contacts.design.conditions, tables)


def loci(model: NuclearModel) -> pd.DataFrame:
    def table(test: RadialTest) -> pd.DataFrame:
        return model.bins.table.join(test.loci[_TESTED]).assign(
            spread=_change_spread(model, test),
            region=blank_zeros(test.loci["region"].to_numpy()),
            box=blank_zeros(test.loci["box"].to_numpy()),
        )

    return _by_contrast(model, table, [*_PLACE, *_TESTED, "spread", "region", "box"])


def regions(model: NuclearModel) -> pd.DataFrame:
    def table(test: RadialTest) -> pd.DataFrame:
        members = _members(test.loci["region"].to_numpy(), len(test.regions) + 1)[:, 1:]
        radial = model.positions.radial @ members
        weights = np.array(test.contrast.weights)
        return test.regions.assign(
            direction=_directions(test.regions, _RADIAL, model),
            spread=_change_spread(model, test, members),
            radial_from=(-weights).clip(min=0) @ radial,
            radial_to=weights.clip(min=0) @ radial,
        )

    columns = ["region", *_PLACE, "n_bins", "direction", *TEST_COLUMNS, "spread"]
    return _by_contrast(model, table, [*columns, "radial_from", "radial_to"])


def boxes(model: NuclearModel) -> pd.DataFrame:
    def table(test: RadialTest) -> pd.DataFrame:
        return test.boxes.assign(region=test.boxes["box"])

    columns = model.tests[0].boxes.columns if model.tests else ["box"]
    return _by_contrast(model, table, [*columns, "region"])


def chromosomes(model: NuclearModel) -> pd.DataFrame:
    def table(test: RadialTest) -> pd.DataFrame:
        return (
            _chromosome_table(model)
            .join(test.chromosomes)
            .assign(
                direction=_directions(test.chromosomes, _RADIAL, model),
                spread=_change_spread(model, test, _chromosome_members(model)),
            )
        )

    return _by_contrast(model, table, ["chrom", "n_bins", "direction", *_TESTED, "spread"])


def pairs(model: NuclearModel) -> pd.DataFrame:
    names = _chromosome_table(model)["chrom"].to_numpy()
    first, second = np.triu_indices(len(names), 1)
    centres = _chromosome_members(model).T @ model.arrangements.coordinates.mean(axis=1)
    apart = np.array([pdist(each) for each in centres])

    def table(test: RadialTest) -> pd.DataFrame:
        return test.pairs.assign(
            chrom1=names[first],
            chrom2=names[second],
            direction=_directions(test.pairs, _CONTACT, model),
            distance=apart.mean(axis=0),
            distance_spread=apart.std(axis=0, ddof=1),
        )

    columns = ["chrom1", "chrom2", "direction", *_TESTED, "distance", "distance_spread"]
    return _by_contrast(model, table, columns)


def hubs(model: NuclearModel) -> pd.DataFrame:
    bins, numbers = model.bins, range(1, model.hub_of_locus.max() + 1)
    members = [np.flatnonzero(model.hub_of_locus == number) for number in numbers]
    places = {
        "hub": np.array(numbers, int),
        "n_bins": np.array([len(each) for each in members], int),
        "n_chromosomes": np.array([len(set(bins.region_ids[each])) for each in members], int),
        "intervals": pd.Series([bins.intervals(each) for each in members], dtype=str),
    }

    def table(test: RadialTest) -> pd.DataFrame:
        return test.hubs.assign(**places, direction=_directions(test.hubs, _CONTACT, model))

    columns = ["hub", "n_bins", "n_chromosomes", "direction", *_TESTED, "intervals"]
    return _by_contrast(model, table, columns)


def checks(model: NuclearModel) -> pd.DataFrame:
    """Check each condition's positions against each track, and then each contrast's changes."""
    conditions = model.contacts.design.conditions
    alone = [
        Contrast(name, tuple(float(name == each) for each in conditions)) for name in conditions
    ]
    positions = model.positions
    rows = [
        {"track": track.name, "of": each.name}
        | position_check(
            track.values[0],
            each.of(positions.radial),
            -each.of(positions.eigenvector),
            model.bins.region_ids,
        )
        for track in model.tracks
        for each in (*alone, *(test.contrast for test in model.tests))
    ]
    return pd.DataFrame(rows, columns=["track", "of", *CHECK_COLUMNS])


def _by_contrast(
    model: NuclearModel, table: Callable[[RadialTest], pd.DataFrame], columns: list[str]
) -> pd.DataFrame:
    """Stack the ``columns`` of each test's ``table``. One condition gives them with no rows."""
    if not model.tests:
        return pd.DataFrame(columns=["contrast", *columns])
    names = [test.contrast.name for test in model.tests]
    return _stacked("contrast", names, [table(test)[columns] for test in model.tests])


def _stacked(
    key: str, names: list[str] | tuple[str, ...], tables: list[pd.DataFrame]
) -> pd.DataFrame:
    stacked = pd.concat(tables, ignore_index=True)
    stacked.insert(0, key, pd.Series(np.repeat(names, [len(each) for each in tables]), dtype=str))
    return stacked


def _directions(tested: pd.DataFrame, words: tuple[str, str], model: NuclearModel) -> pd.Series:
    """Name the way that each row went, or give "" if it was not called."""
    ways = np.where(tested["effect"] > 0, words[1], words[0])
    return pd.Series(np.where(tested["q"] <= model.settings.max_q, ways, ""), dtype=str)


def _chromosome_table(model: NuclearModel) -> pd.DataFrame:
    names = [region.chrom for region in model.bins.regions]
    return pd.DataFrame({"chrom": names, "n_bins": np.bincount(model.bins.region_ids)})


def _chromosome_members(model: NuclearModel) -> np.ndarray:
    return _members(model.bins.region_ids, len(model.bins.regions))


def _members(labels: np.ndarray, count: int) -> np.ndarray:
    """Give the (n, count) weights that average the loci of each label."""
    members = np.eye(count)[labels]
    return members / members.sum(axis=0).clip(min=1)


def _change_spread(
    model: NuclearModel, test: RadialTest, members: np.ndarray | None = None
) -> np.ndarray:
    in_fits = test.contrast.of(model.arrangements.radii.swapaxes(0, 1))
    reported = test.loci["effect"].to_numpy()
    if members is None:
        return _spread(in_fits, reported)
    return _spread(in_fits @ members, reported @ members)


def _spread(in_fits: np.ndarray, reported: np.ndarray) -> np.ndarray:
    return np.sqrt(np.square(in_fits - reported).mean(axis=0))
