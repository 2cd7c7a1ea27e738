"""The .relocus format and its earlier versions, output folders, and the parts of a run."""
