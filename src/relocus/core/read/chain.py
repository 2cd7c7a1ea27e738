"""Lifting intervals from one assembly to another, with a UCSC chain file."""

from functools import cache, partial

import numpy as np

from relocus.core.base.errors import InputError
from relocus.core.base.genome import bare_name
from relocus.core.base.paths import PathLike
from relocus.core.model.traces import Lift
from relocus.core.read.text import read_text


class ChainFile:
    """A chain file is read once, and ``lift(chrom)`` then gives a chromosome's `Lift`."""

    def __init__(self, source: PathLike) -> None:
        self.name = str(source)
        chains = ("\n" + read_text(source)).split("\nchain")[1:]
        self.lift = cache(partial(_lift, self.name, chains))


def _lift(source: str, chains: list[str], chrom: str) -> Lift:
    lengths = None
    blocks = []
    reverse = []
    try:
        for number, text in enumerate(chains):
            head, _, body = text.partition("\n")
            _, before, size, _, first, _, after, new_size, strand, target, *_ = head.split()
            if not bare_name(before) == bare_name(after) == bare_name(chrom):
                continue
            rows = [line for line in body.splitlines() if not line.startswith("#")]
            words = " ".join(rows).split()
            # The last block of a chain has no gaps after it.
            length, skip, new_skip = np.array([*words, 0, 0], np.int64).reshape(-1, 3).T
            starts = int(first) + np.cumsum(length + skip) - length - skip
            targets = int(target) + np.cumsum(length + new_skip) - length - new_skip
            if strand == "-":
                targets = int(new_size) - targets
            lengths = int(size), int(new_size)
            blocks.append(
                np.column_stack([[number] * len(starts), starts, starts + length, targets])
            )
            reverse += [strand == "-"] * len(starts)
    except ValueError as error:
        raise InputError(f"{source} is damaged, or is not a chain file.") from error
    if lengths is None:
        problem = f"has no chain from {chrom} to {chrom}" if chains else "is not a chain file"
        raise InputError(f"{source} {problem}.")
    return Lift(source=source, lengths=lengths, blocks=np.vstack(blocks), reverse=np.array(reverse))
