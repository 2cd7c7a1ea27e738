"""The tests of radial moves, and of contacts between chromosomes."""
