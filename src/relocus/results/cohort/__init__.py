"""These are the results of a cohort's correction, diagnosis and tests."""
