"""Aligned 3D structures from target distances."""
