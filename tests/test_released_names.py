"""Programs that follow the manual of 0.2.0 must go on working. Never take a name from here."""

import pytest
from napari.components import ViewerModel

import relocus

RELEASED = {
    "Pair": """
        axes axes_seed bins breaks chrom chrom_length compartment_axis compartment_findings
        compartment_report compartments coordinates displacement ends feature_table features
        findings fish genes imported intervals labels links loci look midpoint origin peaks
        relocalization resolution runs spread starts tracks
    """,
    "Regions": """
        boxes failed findings global_p loci mark_tests noise_statement pair pairs preset searched
        seed settings sites skipped table verdict
    """,
    "FishFit": """
        agreement findings index pair probes result table
    """,
    "View": """
        aim arrows as_seen change changed color colour colourings display fly framing hide
        layer_data layers look membership morph next_region pair pairs present region regions
        result save save_movie save_picture searched select selection side_by_side site trace tube
    """,
}


@pytest.mark.parametrize("kind", RELEASED)
def test_every_released_attribute_can_be_read(kind, pair, regions, fit):
    if kind == "View":
        instance = relocus.show(fit, ViewerModel())
    else:
        instance = {"Pair": pair, "Regions": regions, "FishFit": fit}[kind]
    assert type(instance).__name__ == kind
    assert [name for name in RELEASED[kind].split() if not hasattr(instance, name)] == []
