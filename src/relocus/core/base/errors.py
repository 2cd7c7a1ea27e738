"""The exceptions that mean "the user can fix this"."""


class InputError(ValueError):
    """A file or a setting cannot be used. The message names the cause and a remedy."""


class ExistsError(InputError):
    """An output is there already. Each interface has its own way to allow replacing it."""

    def __init__(self, folder: object, name: str) -> None:
        self.problem = f"{folder} already holds {name}."
        super().__init__(f"{self.problem} Use another folder, or choose to replace earlier files.")
        self.add_note("To replace them, pass overwrite=True.")  # shown only in a traceback


class NoRoomError(InputError):
    """There is too little memory for an input that is sound."""


class ClusterError(InputError):
    """A Dask cluster cannot be used. That is never one job's fault, so it ends the whole run."""


class MismatchError(InputError):
    """The maps do not go together, so no part of them may be compared."""


class SparseError(InputError):
    """A map has too few reads for its resolution."""
