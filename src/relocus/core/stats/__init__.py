"""The region test: its nulls, its searches, and the calling of regions."""
