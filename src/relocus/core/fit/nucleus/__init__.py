"""Radial positions, and arrangements of all chromosomes that agree with them."""
