"""What a reader found in an input and did not use."""

from dataclasses import dataclass


@dataclass(frozen=True)
class LeftOut:
    """Some items of one input that were left out for one reason.

    Attributes
    ----------
    source
        The input, as the user named it.
    kind
        The noun for one item, such as "gene" or "chromosome".
    reason
        The words that follow "because", such as "the maps do not have their chromosome".
    examples
        The names or line numbers of the first few items.
    """

    source: str
    kind: str
    count: int
    reason: str
    examples: tuple[str, ...] = ()
