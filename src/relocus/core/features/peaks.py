"""Call the wavelet peaks of a track along a chromosome, allowing for its ends and gaps."""

import numpy as np
import pandas as pd

from relocus.core.features.wavelet import BLIND, ridges, scales_for, transform
from relocus.core.model.annotations import Peaks
from relocus.core.settings import Wavelet

_SHORT_GAP = 5  # bins; up to this many are interpolated
_SHORTEST_STRETCH = 12
_LEAST_REACH = 2  # so that a peak has the five values that testing a mark needs
_FLAT = 1e-4  # a relocalization that varies less than this is rounding


def call_peaks(signal: np.ndarray, bins: np.ndarray, preset: str, settings: Wavelet) -> Peaks:
    """Call the peaks of ``signal`` at the bins of these numbers.

    With ``settings.gaps``, a short gap is interpolated and a long one ends the track on both
    sides; without, the loci are taken as evenly spaced, so a gap becomes a step. With
    ``settings.ends``, each stretch is mirrored at its ends, which adds no step either.
    """
    places = bins if settings.gaps else np.arange(len(bins))
    scales = scales_for(len(bins))
    scalogram = np.full((len(bins), len(scales)), np.nan, np.float32)
    found = []
    for loci in np.split(
        np.arange(len(bins)), np.flatnonzero(np.diff(places) > _SHORT_GAP + 1) + 1
    ):
        if len(loci) < _SHORTEST_STRETCH:
            continue
        own = places[loci] - places[loci[0]]
        n = own[-1] + 1
        margin = 4 * scales[-1] if settings.ends else 0
        origin = np.pad(np.arange(n), margin, "reflect")
        filled = np.interp(origin, own, signal[loci])
        usable = scales[np.isin(scales, scales_for(len(filled)))]
        transformed = transform(filled, usable)
        scalogram[loci, : len(usable)] = transformed[margin + own]
        inside = np.abs(np.arange(len(origin)) - margin - (n - 1) / 2) < n / 2
        table = ridges(filled, usable, transformed, np.isin(origin, own) & inside)
        position = table.pop("position").to_numpy()
        # A ridge over an end may run down to either of a peak and its mirror image.
        low = margin - table["scale"]
        high = margin + n + table["scale"]
        seen = (low <= position) & (position < high)
        if not settings.ends:
            seen = (position >= BLIND) & (position < n - BLIND)
        summit = origin[position]
        reach = np.maximum(table["scale"] // 2, _LEAST_REACH)
        nearest = np.interp(summit, own, loci).round().astype(int)
        first = np.searchsorted(own, summit - reach)
        last = np.searchsorted(own, summit + reach, "right")
        table = table.assign(locus=nearest, first=loci[0] + first, last=loci[0] + last - 1)
        major = table.pop("eligible") & (table["snr"] > settings.snr) & seen & (last > first)
        found.append(table[major & (np.ptp(filled) > _FLAT)])
    columns = {"locus": int, "first": int, "last": int, "scale": int, "value": float, "snr": float}
    table = pd.concat(found) if found else pd.DataFrame(columns=list(columns))
    table = table.sort_values("snr", kind="stable").drop_duplicates("locus", keep="last")
    table = table[list(columns)].astype(columns).sort_values("locus", ignore_index=True)
    return Peaks(preset, settings, table, scales, scalogram)
