"""Wiggle tracks, of fixedStep, variableStep and bedGraph sections."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from relocus.core.base.errors import InputError
from relocus.core.base.paths import PathLike
from relocus.core.model.omissions import Omissions
from relocus.core.read.cells import SAMPLED_LINES, Table, whole_number
from relocus.core.read.grids import as_grid, block_cells
from relocus.core.read.intervals import NO_PLACE, require_rows, sound_intervals
from relocus.core.read.records import Records, joined
from relocus.core.read.signal_tables import signal_values
from relocus.core.read.tables import data_rows, of_one_track
from relocus.core.read.text import text_blocks

_DECLARATIONS = ("fixedStep", "variableStep")
_SECTION = ["line", "chrom", "start", "step", "span"]  # 0 for no step, or no span


def is_wig(source: PathLike) -> bool:
    top = next(text_blocks(source), b"")[:100_000]
    return bool(re.search(rb"(?m)^\s?((fixed|variable)Step|#bedGraph section)\s", top))


def read_wig(source: PathLike) -> Records:
    """Read ``chrom start end value is_point``. A section without a span has points."""
    omissions = Omissions(str(source), "record")
    sections = [(0, "", 0, 0, 0)]
    parts: list[pd.DataFrame] = []
    for whole in of_one_track(_grids(source), str(source)):
        if not parts:
            preamble = "\n".join(map(" ".join, whole.head(SAMPLED_LINES).to_numpy().tolist()))
        grid = data_rows(whole, 0, [])
        declares = grid[0].isin(_DECLARATIONS).to_numpy()
        declared = grid[declares]
        for number, words in zip(declared.index, declared.to_numpy().tolist(), strict=True):
            sections.append(_section(words, f"{source}, line {number}", number))
        table = Table(str(source), grid[~declares], header=(), preamble="")
        frame = pd.DataFrame(sections, columns=_SECTION)
        parts += _rows(table, frame, omissions)
        # The last section goes on in the next block.
        number, chrom, start, step, span = sections[-1]
        sections = [(number, chrom, start + step * (table.cells.index > number).sum(), step, span)]
    rows = joined(parts)
    require_rows(rows, omissions)
    return Records(str(source), rows, omissions.left_out, preamble=preamble)


def _grids(source: PathLike) -> Iterator[pd.DataFrame]:
    line = 1
    for block in text_blocks(source):
        grid = as_grid(block_cells(block, " ", str(source)).columns, line)
        line += len(grid)
        yield grid


def _section(words: list[str], where: str, line: int) -> tuple[int, str, int, int, int]:
    given = dict(word.partition("=")[::2] for word in words[1:])
    is_fixed = words[0] == "fixedStep"
    texts = (
        given.get("start", "" if is_fixed else "1"),
        given.get("step", "1"),
        given.get("span", "1"),
    )
    start, step, span = map(whole_number, texts)
    if not given.get("chrom") or start is None or not step or not span:
        example = "fixedStep chrom=chr1 start=1 step=100" if is_fixed else "variableStep chrom=chr1"
        raise InputError(f"{where}: expected a line like {example} span=100.")
    return line, given["chrom"], start, step * is_fixed, span * ("span" in given)


def _rows(table: Table, sections: pd.DataFrame, omissions: Omissions) -> list[pd.DataFrame]:
    """Read the rows of steps, which count from 1, and those of bedGraph, which count from 0."""
    lines = table.cells.index
    own = np.searchsorted(sections["line"], lines) - 1
    first, step, span = (sections[name].to_numpy()[own] for name in ("start", "step", "span"))
    steps_taken = np.arange(len(own)) - np.searchsorted(own, own)
    is_fixed = step > 0
    starts = (first + step * steps_taken).astype(float)
    starts[~is_fixed] = table.only(~is_fixed).whole_numbers(0)
    cells = table.cells.reindex(columns=range(4), fill_value="")
    is_too_wide = cells[1].where(is_fixed, cells[2]) != ""
    is_declared = (sections["chrom"] != "").to_numpy()[own]
    placed = (starts >= 0) & is_declared & ~is_too_wide.to_numpy()
    is_bedgraph = (cells[3] != "").to_numpy()
    omissions.add_lines(lines[~placed & ~is_bedgraph], NO_PLACE)
    values = replace(table, cells=cells[0].where(is_fixed, cells[1]).to_frame(0)).only(placed)
    starts = starts[placed].astype(np.int64) - 1
    rows = {
        "chrom": pd.Categorical(sections["chrom"])[own[placed]],
        "start": starts.clip(0),
        "end": starts + span[placed].clip(1),
        "value": signal_values(values, 0, omissions),
        "is_point": span[placed] == 0,
    }
    intervals, table = sound_intervals(table.only(is_bedgraph), [0, 1, 2], omissions)
    intervals = intervals.assign(value=signal_values(table, 3, omissions), is_point=False)
    return [pd.DataFrame(rows, copy=False), intervals.reset_index(drop=True)]
