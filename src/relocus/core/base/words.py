"""Helpers for the wording of messages."""


def counted(number: int, noun: str, plural: str = "") -> str:
    """Write a number with its noun, such as "1 sample" or "1,200 samples"."""
    if number == 1:
        return f"{number:,} {noun}"
    return f"{number:,} {plural or noun + 's'}"
