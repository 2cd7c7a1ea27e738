"""Make a cohort's samples comparable band by band, by BNBC or one of its baselines."""
