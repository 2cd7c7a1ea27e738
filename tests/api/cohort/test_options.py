from dataclasses import fields
from inspect import signature

import pytest

from relocus import InputError, cohort
from relocus.core import settings
from relocus.core.settings import cohort_keywords as keywords

TAKEN = {
    "correct": [settings.Correction],
    "diff": [settings.DiffTesting, settings.Preparation],
    "qtl": [settings.QtlTesting, settings.Preparation],
}


def types_of(groups):
    return {
        field.name: field.type
        for group in groups
        for field in fields(group)
        if field.name in [option.name for option in group.options()]
    }


@pytest.mark.parametrize(
    ("dictionary", "groups"),
    [
        (keywords.CorrectionOptions, [settings.Correction]),
        (keywords.PreparationOptions, [settings.Preparation]),
        (keywords.TestingOptions, [settings.Testing]),
        (keywords.DiffTestingOptions, [settings.DiffTesting]),
        (keywords.QtlTestingOptions, [settings.QtlTesting]),
        (keywords.DiffOptions, TAKEN["diff"]),
        (keywords.QtlOptions, TAKEN["qtl"]),
    ],
)
def test_each_dictionary_has_the_fields_and_types_of_its_settings(dictionary, groups):
    assert dictionary.__annotations__ == types_of(groups)
    assert not dictionary.__required_keys__


@pytest.mark.parametrize("name", TAKEN)
def test_a_signature_shows_each_setting_with_its_default(name):
    parameters = signature(getattr(cohort, name)).parameters
    for group in TAKEN[name]:
        for option in group.options():
            assert parameters[option.name].default == option.default


@pytest.mark.parametrize(
    ("name", "own"),
    [
        ("correct", {"protect"}),
        ("diff", {"by", "contrast", "covariates", "seed"}),
        ("qtl", {"genotypes", "covariates"}),
    ],
)
def test_a_typo_is_answered_with_the_options_of_that_function(name, own):
    with pytest.raises(InputError, match=f"'smother' of {name}. Did you mean smoother") as caught:
        getattr(cohort, name)("samples.tsv", smother="box")
    offered = str(caught.value).partition("Choose from ")[2].rstrip(".").split(", ")
    shared = {"samples", "regions", "resolution", "preset", "exclude", "features"}
    assert sorted(offered) == sorted({*shared, *own, *types_of(TAKEN[name]), "client", "progress"})


@pytest.mark.parametrize(
    "name",
    [
        "read_sheet",
        "read_cohort",
        "diagnose",
        "simulate_cohort",
        "write_corrected",
        "write_diagnosis",
        "write_associations",
    ],
)
def test_a_function_without_settings_answers_a_typo_too(name):
    function = getattr(cohort, name)
    listed = ", ".join(signature(function).parameters)
    with pytest.raises(InputError, match=f"no option 'typo' of {name}.*Choose from {listed}"):
        function(typo=1)
