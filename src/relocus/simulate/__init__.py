"""Simulated chromosomes and cohorts with known answers, and the sample that ships."""
