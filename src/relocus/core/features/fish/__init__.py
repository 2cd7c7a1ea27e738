"""This package compares structures with chromatin traces."""
