"""A whole nucleus as napari layers."""
