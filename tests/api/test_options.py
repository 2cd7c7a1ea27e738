import inspect
from dataclasses import fields

import pytest

import relocus
from relocus import InputError
from relocus.core.settings import Imaging, Reconstruction, Search, Wavelet, keywords

FUNCTIONS = [
    function
    for module in (relocus, relocus.cohort, relocus.core)
    for name, function in inspect.getmembers(module, inspect.isfunction)
    if name in getattr(module, "__all__", [name])
]


@pytest.mark.parametrize("settings", [Reconstruction, Search, Wavelet, Imaging])
def test_the_keywords_have_the_names_and_types_of_their_settings(settings):
    declared = getattr(keywords, f"{settings.__name__}Options").__annotations__
    assert declared == {field.name: field.type for field in fields(settings)}


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.__name__)
def test_every_public_function_names_its_options_and_lists_them_after_a_typo(function):
    parameters = inspect.signature(function).parameters
    assert all(each.kind is not each.VAR_KEYWORD for each in parameters.values())
    with pytest.raises(InputError, match="no option 'typo'") as refusal:
        function(typo=1)
    assert str(refusal.value).endswith(f"Choose from {', '.join(parameters)}.")


@pytest.mark.parametrize(("typo", "meant"), [("min_efect", "min_effect"), ("region", "regions")])
def test_a_typo_is_answered_with_what_was_meant(maps, typo, meant):
    with pytest.raises(InputError, match=f"Did you mean {meant}\\?"):
        relocus.compare(*maps, **{typo: 1})
