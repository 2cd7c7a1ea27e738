import pandas as pd
import pytest

import relocus


def table(*rows, columns="chrom start end value"):
    return pd.DataFrame(rows, columns=columns.split())


def counts(result):
    return {(row.kind, row.reason): row.count for row in result.left_out.itertuples()}


def test_tables_can_be_named(pair):
    one, other = (table(("chrS", 0, 10**7, value)) for value in (1, 2))
    tracks = relocus.annotate(pair, tracks={"one": one, "other": other}).frame.annotations.tracks
    assert [(each.name, each.values[0, 0]) for each in tracks] == [("one", 1), ("other", 2)]


def test_what_is_left_out_is_saved_and_goes_with_its_annotation(pair, tmp_path):
    columns = "chrom start end name"
    genes = table(("chrS", 5, 9, "a"), ("chrS", 9, 5, "b"), ("chr2", 5, 9, "c"), columns=columns)
    track = table(("chrS", 0, 10**7, 1), ("chr2", 0, 9, 1), ("chr3", 0, 9, 1))
    relocus.save(relocus.annotate(pair, genes=genes, tracks=track), tmp_path / "x.relocus")
    annotated = relocus.load(tmp_path / "x.relocus")
    of_track = {("chromosome", "the result covers only chrS"): 2}
    assert counts(annotated) == counts(pair) | of_track | {
        ("gene", "the end is not after the start"): 1,
        ("gene", "the result covers only chrS"): 1,
    }
    assert "1 gene (c), because the result covers only chrS" in annotated.findings()[-1]
    assert counts(relocus.annotate(annotated, genes=genes[:1])) == counts(pair) | of_track


def test_each_link_is_drawn_or_counted(pair):
    here, there = (("chrS", start, start + 1) for start in pair.starts[[3, 50]])
    ends = [there, there, ("chr2", 0, 9), ("chrS", 10**9, 10**9 + 1), (".", -1, -1)]
    rows = [(*here, *end, -2.0) for end in ends] + [("chr2", 0, 9, "chr2", 20, 29, 1.0)]
    links = table(*rows, columns="chrom1 start1 end1 chrom2 start2 end2 log2FoldChange")
    annotated = relocus.annotate(pair, links=links)
    drawn = annotated.frame.annotations.links
    assert drawn[["i", "j", "effect"]].to_numpy().tolist() == [[3, 50, -2]]
    left_out = annotated.left_out.query("kind == 'link'")
    assert sorted(left_out["examples"]) == [f"line {k}" for k in range(2, 7)]


def test_a_track_of_another_assembly_is_refused(pair, tmp_path):
    (path := tmp_path / "x.gff3").write_text(
        "##sequence-region chrS 1 1234567\nchrS\tx\tgene\t1\t9\t.\t+\t.\tID=g\n"
    )
    for step in relocus.annotate, relocus.rotate:
        with pytest.raises(relocus.InputError, match="another assembly"):
            step(pair, **{"tracks" if step is relocus.annotate else "orient": path})
