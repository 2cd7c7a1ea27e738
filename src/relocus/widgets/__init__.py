"""This package holds the dock widgets, which are thin forms and plots over the scene."""
