"""The public functions for cohorts, which `relocus.cohort` lists."""
