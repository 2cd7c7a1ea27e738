"""Finding rearrangements and copy changes in the maps, and keeping them out of the fit."""
