"""Random vector fields along a chromosome, (fields, n, 3), modelled on given ones."""

import numpy as np
from scipy.fft import irfft, rfft
from scipy.ndimage import fourier_gaussian

_FIELDS_AT_ONCE = 64
_PATCHES = 40  # stretches of a chromosome over which the size of variation may differ


def surrogates(
    templates: np.ndarray, count: int, unevenness: float, rng: np.random.Generator
) -> np.ndarray:
    """Draw fields with the autocorrelation of ``templates``, but with fresh phases.

    That spreads any peak over the whole chromosome. The three axes share their phases, which keeps
    the directions in which the fields vary most. Real variation is stronger in some stretches than
    in others, so each field's size wanders, with ``unevenness`` as the sd of its log.
    """
    spectra = _spectra(templates).astype(np.complex64)
    k, n, axes = templates.shape
    turns = rng.random((count, k, n + 1), np.float32)
    fields = np.empty((count, n, axes), np.float32)
    blur = rfft(rng.normal(size=(count, n)).astype(np.float32))
    wander = irfft(fourier_gaussian(blur, (0, max(1, n / _PATCHES / 2)), n), n)
    sizes = np.exp(unevenness * wander / wander.std() - unevenness**2) / k**0.5
    for batch, turn, size in zip(batches(fields), batches(turns), batches(sizes), strict=True):
        phases = np.exp(2j * np.pi * turn)
        phases[:, :, 0] = np.sign(phases[:, :, 0].real)
        mixed = irfft(np.einsum("dkf,kfa->dfa", phases, spectra), axis=1)
        batch[:] = mixed[:, :n] * size[..., np.newaxis]
    return fields


def batches(fields: np.ndarray) -> list[np.ndarray]:
    """Split fields into small views, so that a long chromosome's temporary arrays stay small."""
    return np.split(fields, range(_FIELDS_AT_ONCE, len(fields), _FIELDS_AT_ONCE))


def _spectra(fields: np.ndarray) -> np.ndarray:
    # Mirrored first, so that joining the chromosome's ends makes no step.
    return rfft(np.concatenate([fields, fields[:, ::-1]], axis=1), axis=1)
