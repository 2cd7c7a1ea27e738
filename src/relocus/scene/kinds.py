"""Choose the kind of view that shows a result."""

from relocus.results.fish import Result
from relocus.results.nucleus import Nucleus
from relocus.results.study import Study
from relocus.scene.nucleus.view import NucleusView
from relocus.scene.shown import Shown
from relocus.scene.study_view import StudyView
from relocus.scene.view import View

Showable = Result | Study | Nucleus


def view_of(result: Showable) -> Shown:
    if isinstance(result, Result):
        return View(result)
    if isinstance(result, Study):
        return StudyView(result)
    return NucleusView(result)
