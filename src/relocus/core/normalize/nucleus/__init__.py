"""Genome-wide maps: their mask, their artefacts, and making them equal."""
