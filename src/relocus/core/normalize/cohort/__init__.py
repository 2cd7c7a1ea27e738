"""Making a cohort's samples comparable, band by band: BNBC and its baselines."""
