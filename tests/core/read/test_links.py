import pytest

from relocus import InputError
from relocus.core.read.links import read_links

ENDS = "chr1\t0\t100\tchr1\t500\t600"
HEADER = "#chrom1\tstart1\tend1\tchrom2\tstart2\tend2"


@pytest.mark.parametrize(
    ("text", "column", "effect"),
    [
        (ENDS, "", 1),
        (f"{ENDS}\ta\t.\t+\t-", "", 1),
        (f"{ENDS}\ta\t-2.5\t.\t.", "", -2.5),
        (f"{HEADER}\tname\tscore\tlog2FoldChange\n{ENDS}\ta\t1\t-2.5", "", -2.5),
        (f"{HEADER}\tchange\n{ENDS}\t-2.5", "::change", -2.5),
        (f"{ENDS}\t-2.5", "::7", -2.5),
        (",logFC,chr1,chr2,start1,start2,end1,end2\n0,-2.5,chr1,chr1,0,500,100,600", "", -2.5),
    ],
)
def test_a_link_keeps_its_sign(tmp_path, text, column, effect):
    (path := tmp_path / "x.bedpe").write_text(text)
    assert read_links(f"{path}{column}").rows.to_numpy().tolist() == [
        ["chr1", 0, 100, effect],
        ["chr1", 500, 600, effect],
    ]


def test_a_signed_column_is_not_passed_over(tmp_path):
    (path := tmp_path / "x.bedpe").write_text(f"{HEADER}\tscore\tchange\n{ENDS}\t7\t-2.5")
    with pytest.raises(InputError, match=r"which column is its effect.*change"):
        read_links(path)
