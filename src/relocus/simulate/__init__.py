"""This package simulates chromosomes and cohorts with known answers, and finds the sample data."""
