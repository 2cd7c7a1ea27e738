"""Masking, equalizing and balancing contact maps, and turning them into distances."""
