"""Random damage to a file, for fuzzing its reader."""

import gzip

from hypothesis import strategies as st

_PIECES = [
    "",
    "\n",
    "\t",
    " ",
    ",",
    '"',
    "#",
    ":",
    "-",
    "0",
    "-1",
    "nan",
    "x",
    "9" * 20,
    "\n1\t2\n",
]
# Each edit is a place as a share of the file, the number of bytes to drop, and what to put there.
DAMAGE = st.lists(
    st.tuples(
        st.integers(0, 997).map(lambda k: k * 389 % 998 / 998),
        st.sampled_from([0, 1, 3, 9, 40, 10**6]),
        st.sampled_from(_PIECES),
    ),
    min_size=1,
    max_size=3,
)


def damaged(path, damage):
    """Apply `DAMAGE` to a file, which is left unpacked."""
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    for share, dropped, text in damage:
        at = int(share * len(data))
        data = data[:at] + text.encode() + data[at + dropped :]
    path.write_bytes(data)
    return path
