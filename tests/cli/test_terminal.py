import pytest

from relocus.cli import terminal


@pytest.fixture
def printed(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")

    def lines(regions):
        terminal.print_regions(regions)
        return [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]

    return lines


def test_the_strongest_regions_get_a_line_each(many_regions, printed, monkeypatch):
    monkeypatch.setattr(terminal, "_MOST_REGIONS", 7)
    lines = printed(many_regions)
    first = many_regions.table.iloc[0]
    bound = many_regions.boxes.set_index("region").loc[1, "bound"]
    numbers = f"{first['effect']:.2f} {first['effect_low']:.2f}-{first['effect_high']:.2f}"
    assert any(
        x.startswith(f"1 chr1:2-4.8 Mb unoriented {numbers} <1e-15 100% {bound:.2f}") for x in lines
    )
    assert sum("<1e-15" in line for line in lines) == 7
    assert "The other 3 are in regions.tsv." in lines


def test_a_test_of_boxes_gives_p_in_place_of_an_interval(earlier, printed):
    assert "Region Where Bins Effect p q Compartment Flags" in printed(earlier)
