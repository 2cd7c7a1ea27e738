"""This package measures what lies along a structure: compartments, peaks, marks and genes."""
