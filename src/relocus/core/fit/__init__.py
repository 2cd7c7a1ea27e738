"""This package fits aligned 3D structures to target distances."""
