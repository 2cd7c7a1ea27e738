"""Comparing structures with chromatin traces."""
