"""docs/schema.md against saved files: each has every name that the other has."""

import json
import re
from dataclasses import replace
from pathlib import Path, PurePosixPath

import h5py
import numpy as np
import pandas as pd
import pytest

import relocus
from relocus.core.model.annotations import RadialPositions
from relocus.core.store.archive import FORMAT_VERSION
from relocus.core.store.view_state import Camera, NucleusState, Selection

ROOT = Path(__file__).parents[3]
PAGE = (ROOT / "docs/schema.md").read_text("utf-8")
# A heading names the groups whose members its table lists.
SECTIONS = {
    PurePosixPath(group): body
    for heading, body in re.findall(r"^### (`/.*)\n((?:(?!#).*\n)*)", PAGE, re.M)
    for group in re.findall(r"`(.+?)`", heading)
}


def with_rare_members(pair):
    """Add what only a cohort, cells, links, gene tables, categories and tuning give."""
    links = pd.DataFrame(
        {"chrom1": [pair.chrom], "start1": pair.starts[3], "end1": pair.ends[3]}
        | {"chrom2": pair.chrom, "start2": pair.starts[30], "end2": pair.ends[30], "effect": 1.0}
    )
    genes = pd.DataFrame({"chrom": [pair.chrom], "start": 0, "end": 10**6, "name": "a"})
    table = pd.DataFrame({"gene": ["a"], "logFC": 1.0, "logCPM": 1.0, "PValue": 0.1, "FDR": 0.1})
    added = {"genes": genes.assign(gene_id="1"), "gene_tables": table, "categories": genes}
    frame = relocus.annotate(pair, links=links, **added).frame
    radial = RadialPositions(pair.starts[:1], pair.ends[:1], np.ones((2, 1)), np.ones((2, 2, 1)))
    frame = frame.annotated(radial=radial)
    design = replace(frame.contacts.design, null_contrasts=np.array([[1.0, -1.0]]))
    design = replace(design, mean_covariance=np.eye(2))
    contacts = replace(frame.contacts, design=design, cells=frame.contacts)
    return pair.with_frames([replace(frame, contacts=contacts)])


def names_in(path):
    """Yield (group, name) for every member, attribute and key of an info."""
    with h5py.File(path) as file:
        nodes = [file]
        file.visititems(lambda _, node: nodes.append(node))
        for node in nodes:
            as_frame = node.name.replace("/whole/", "/").replace("/cells/", "/")
            as_frame = re.sub(r"^/nucleus/(?=(bins|contacts)/)", "/frames/0/", as_frame)
            as_frame = re.sub(r"^/nucleus_view/(?=(selection|camera)/)", "/view/", as_frame)
            as_frame = as_frame.replace("/nucleus/tracks/", "/frames/0/annotations/tracks/")
            place = PurePosixPath(re.sub(r"/\d+", "/#", as_frame))
            yield from ((place, name) for name in node.attrs if name != "kind")
            if place.name == "info":
                keys = json.loads(node[:].tobytes())
                yield from ((place.parent, f"info.{key}") for key in keys)
            elif place.name not in ("", "#"):
                yield place.parent, place.name
            if "kind" in node.attrs:
                assert f"`kind` is `{node.attrs['kind'].decode()}`" in PAGE


@pytest.fixture(scope="module")
def saved_names(maps, annotated, fit, time_course, nucleus, tmp_path_factory):
    tuned = relocus.reconstruct(*maps, "chrS:0-4Mb", exponent="auto", starts=1)
    earlier = [relocus.load(path) for path in (ROOT / "tests/fixtures").glob("*.relocus")]
    seen = Selection("Hub 1", np.arange(3), ("hub", 1)), Camera((0, 0, 0), 1, (0, 0, 0), 0, 500)
    nucleus = replace(nucleus, look=NucleusState("A", selection=seen[0], camera=seen[1]))
    path = tmp_path_factory.mktemp("schema") / "x.relocus"
    results = annotated, fit, time_course, nucleus, with_rare_members(tuned), *earlier
    return {found for result in results for found in names_in(relocus.save(result, path))}


def test_every_name_in_a_saved_result_is_specified_under_its_group(saved_names):
    def is_specified(group, name):
        if group in SECTIONS:
            return f"`{name}`" in SECTIONS[group]
        row = rf"^\| `{group.name}` \| table.*`{name}`"  # a column is named in its table's row
        return re.search(row, SECTIONS.get(group.parent, ""), re.M)

    assert sorted(found for found in saved_names if not is_specified(*found)) == []


def test_every_specified_member_is_in_a_saved_result(saved_names):
    specified = {
        (group, name)
        for group, body in SECTIONS.items()
        for first_column in re.findall(r"^\| (`.*?) \|", body, re.M)
        for name in re.findall(r"`(.+?)`", first_column)
    }
    assert len(specified) > 100
    assert specified - saved_names == set()


def test_the_page_specifies_the_version_that_is_written():
    assert f"**format version {FORMAT_VERSION}**" in PAGE
