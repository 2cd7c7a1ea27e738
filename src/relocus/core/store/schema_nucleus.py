"""The part of format version 3 that holds a nucleus, but for its bins and contacts."""

from relocus.core.model.annotations import Track
from relocus.core.model.contacts import Contacts
from relocus.core.model.design import Contrast
from relocus.core.model.nucleus import (
    Arrangements,
    LaminaRule,
    NuclearModel,
    Positions,
    RadialTest,
)
from relocus.core.settings.nucleus import Positioning
from relocus.core.store.hdf5 import Tree
from relocus.core.store.schema_annotations import left_out_of

_TABLES = "loci", "regions", "boxes", "chromosomes", "pairs", "hubs"


def nucleus_tree(model: NuclearModel) -> Tree:
    rule = model.positions.rule
    return {
        "info": {
            "conditions": model.contacts.design.conditions,
            "settings": vars(model.settings),
            "seed": model.seed,
            "constants": model.constants,
            "rule": {
                "failure": rule.failure,
                "plaid": rule.plaid,
                "agreement": rule.agreement,
                "track": rule.track,
            },
            "left_out": [vars(each) for each in model.left_out],
        },
        "libraries": model.libraries,
        "radial": model.positions.radial,
        "eigenvector": model.positions.eigenvector,
        "coordinates": model.arrangements.coordinates,
        "stress": model.arrangements.stress,
        "converged": model.arrangements.converged,
        "hub": model.hub_of_locus,
        "tests": [_test_tree(test) for test in model.tests],
        "tracks": [
            {"info": {"name": track.name, "sources": track.sources}, "values": track.values}
            for track in model.tracks
        ],
    }


def nucleus_of(tree: Tree, contacts: Contacts) -> NuclearModel:
    info = tree["info"]
    rule = LaminaRule(*(info["rule"][key] for key in ("failure", "plaid", "agreement", "track")))
    return NuclearModel(
        contacts=contacts,
        libraries=tree["libraries"],
        positions=Positions(tree["radial"], tree["eigenvector"], rule),
        arrangements=Arrangements(tree["coordinates"], tree["stress"], tree["converged"]),
        hub_of_locus=tree["hub"],
        tests=tuple(map(_test, tree["tests"])),
        settings=Positioning(**info["settings"]),
        seed=info["seed"],
        constants=info["constants"],
        tracks=tuple(
            Track(track["info"]["name"], tuple(track["info"]["sources"]), track["values"])
            for track in tree["tracks"]
        ),
        left_out=tuple(map(left_out_of, info["left_out"])),
    )


def _test_tree(test: RadialTest) -> Tree:
    info = {
        "contrast": test.contrast.name,
        "weights": test.contrast.weights,
        "null": test.null,
        "constants": test.constants,
    }
    return {"info": info} | {name: getattr(test, name) for name in _TABLES}


def _test(tree: Tree) -> RadialTest:
    info = tree["info"]
    return RadialTest(
        contrast=Contrast(info["contrast"], tuple(info["weights"])),
        null=info["null"],
        constants=info["constants"],
        **{name: tree[name] for name in _TABLES},
    )
