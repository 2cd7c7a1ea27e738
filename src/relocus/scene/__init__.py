"""This package draws results as napari layers, and acts on them. Nothing here needs Qt."""
