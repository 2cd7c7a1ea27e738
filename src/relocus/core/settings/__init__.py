"""Every setting, defined once.

This package imports nothing heavy, so that ``relocus --help`` answers at once.
"""

from relocus.core.settings.comparison import (
    MAX_BLOCKS,
    Axes,
    Imaging,
    Reconstruction,
    Search,
    Summary,
    Wavelet,
)
from relocus.core.settings.correction import GROUP_FIT, GROUP_SEARCH, WIDEST, Correction
from relocus.core.settings.nucleus import Positioning
from relocus.core.settings.options import SEED, Option, Preset, Settings, checked_seed
from relocus.core.settings.testing import (
    DECIDED_BY_A_TEST,
    DiffTesting,
    Preparation,
    QtlTesting,
    Testing,
)

__all__ = [
    "DECIDED_BY_A_TEST",
    "GROUP_FIT",
    "GROUP_SEARCH",
    "MAX_BLOCKS",
    "SEED",
    "WIDEST",
    "Axes",
    "Correction",
    "DiffTesting",
    "Imaging",
    "Option",
    "Positioning",
    "Preparation",
    "Preset",
    "QtlTesting",
    "Reconstruction",
    "Search",
    "Settings",
    "Summary",
    "Testing",
    "Wavelet",
    "checked_seed",
]
