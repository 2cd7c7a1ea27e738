"""These are the public functions for cohorts, which `relocus.cohort` lists."""
