"""The maps of a study in which individuals pair the samples, or have replicates of their own."""

from dataclasses import replace
from typing import Any

import numpy as np

from relocus.core.model.contacts import Contacts
from relocus.core.model.design import Design
from relocus.core.model.sheet import Sheet
from relocus.core.pipeline.map_inputs import MapReader
from relocus.core.stats.cohort.groups import NEGLIGIBLE, Groups, NoFreedomError, model_groups


def individuals_of(design: Design) -> Groups | None:
    """Model the individuals of a design; None if they are too few to show how they vary."""
    if len(design.conditions) == 1:
        return None
    conditions = np.array(design.conditions)[design.condition_ids]
    try:
        return model_groups(
            Sheet("", design.samples.assign(condition=conditions)), design.conditions
        )
    except NoFreedomError:
        return None


def as_individuals(contacts: Contacts, groups: Groups) -> Contacts:
    """Give each individual one library in each condition, so that all count alike.

    Each is as deep as gives the condition's mean its true counting noise.
    """
    sizes = np.array([library.depth for library in contacts.libraries])
    weights = groups.adjusted * unit_depths(groups, sizes)[:, np.newaxis] / sizes
    weights[np.abs(groups.adjusted) < NEGLIGIBLE] = 0
    libraries = tuple(
        contacts.libraries[own].mixed(contacts.libraries, row)
        for own, row in zip(groups.means.argmax(axis=1), weights, strict=True)
    )
    return replace(contacts, design=groups.design, libraries=libraries)


def unit_depths(groups: Groups, sizes: np.ndarray) -> np.ndarray:
    pools = groups.design.pools
    of_conditions = pools.sum(axis=1) / (pools @ np.square(groups.means) @ (1 / sizes))
    return of_conditions[groups.design.condition_ids]


class IndividualsReader(MapReader):
    """It masks the samples' own maps, and then gives a library to each unit of the ``groups``."""

    def __init__(self, groups: Groups, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._groups = groups

    def _contacts(self, *arguments: Any, **options: Any) -> Contacts:
        return as_individuals(super()._contacts(*arguments, **options), self._groups)
