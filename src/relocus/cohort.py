"""These functions correct, diagnose and test cohorts from the console."""

from relocus.api.cohort.associations import diff as diff
from relocus.api.cohort.associations import qtl as qtl
from relocus.api.cohort.correction import correct as correct
from relocus.api.cohort.correction import write_corrected as write_corrected
from relocus.api.cohort.diagnosis import diagnose as diagnose
from relocus.api.cohort.groups import compare as compare
from relocus.api.cohort.groups import plan as plan
from relocus.api.cohort.reading import read_cohort as read_cohort
from relocus.api.cohort.reading import read_sheet as read_sheet
from relocus.report.cohort import write_diagnosis as write_diagnosis
from relocus.report.cohort_tests import plot_hit as plot_hit
from relocus.report.cohort_tests import write_associations as write_associations
from relocus.results.cohort.associations import Associations as Associations
from relocus.results.cohort.corrected import Corrected as Corrected
from relocus.results.cohort.diagnosis import Diagnosis as Diagnosis
from relocus.simulate.cohort import simulate_cohort as simulate_cohort
