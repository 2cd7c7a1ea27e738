"""Fit linear and mixed models over the samples of a cohort."""
