"""The refusal of a file that its format's library fails to read."""

from collections.abc import Iterator
from contextlib import contextmanager

from relocus.core.base.errors import InputError
from relocus.core.base.paths import PathLike

_OF_MAPS = (OSError, KeyError, RuntimeError)  # from h5py and hictkpy


@contextmanager
def reporting_damage(name: PathLike, *failures: type[Exception]) -> Iterator[None]:
    """Turn a library's ``failures`` on the file ``name`` into an `InputError`."""
    failures = failures or _OF_MAPS
    try:
        yield
    except InputError:
        raise
    except failures as error:
        reason = str(error).partition("\n")[0].rstrip(".")
        raise InputError(f"Cannot read {name}; is it damaged or cut short? ({reason})") from error
