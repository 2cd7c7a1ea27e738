"""This package is the command line."""

import atexit
import gc

from relocus.cli.commands import main

__all__ = ["main"]

# The scientific libraries load half a million objects that live to the end. Searching them for
# garbage, over and over and once more on leaving, would be a third of a short command.
gc.set_threshold(50_000)
atexit.register(gc.freeze)
