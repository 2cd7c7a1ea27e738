"""What a setting is: its default, range and help, from which forms and flags are built."""

from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any, ClassVar, Literal, Self, get_args, get_origin

from relocus.core.base.errors import InputError

Preset = Literal["default", "published"]
SEED = 0


def checked_seed(seed: object) -> int:
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"The seed must be a whole number, 0 or more; got {seed!r}.")
    return int(seed)


@dataclass(frozen=True)
class Option:
    """An option tells a form or a flag what it needs to know about one setting."""

    name: str
    default: Any
    label: str
    help: str
    limits: tuple[float, float] | None
    choices: tuple[str, ...]  # words that it takes, besides any numbers within its limits


def setting(default: Any, label: str, help: str, limits: tuple[float, float] | None = None) -> Any:
    return field(default=default, metadata={"label": label, "help": help, "limits": limits})


def _literal_choices(annotation: Any) -> tuple[str, ...]:
    if get_origin(annotation) is Literal:
        return get_args(annotation)
    return tuple(word for part in get_args(annotation) for word in _literal_choices(part))


@dataclass(frozen=True)
class Settings:
    """A group of settings checks its fields on creation, and knows the presets."""

    PUBLISHED: ClassVar[dict[str, Any]] = {}

    @classmethod
    def options(cls) -> list[Option]:
        return [
            Option(
                name=each.name,
                default=each.default,
                choices=_literal_choices(each.type),
                **each.metadata,
            )
            for each in fields(cls)
        ]

    @classmethod
    def from_preset(cls, preset: str, **changes: Any) -> Self:
        if preset not in get_args(Preset):
            raise InputError(f"There is no preset {preset!r}. Use 'default' or 'published'.")
        names = [each.name for each in fields(cls)]
        if unknown := sorted(changes.keys() - set(names)):
            raise InputError(f"There is no option {unknown[0]!r}. Choose from {', '.join(names)}.")
        values = cls.PUBLISHED if preset == "published" else {}
        return cls(**(values | changes))

    def changes(self, preset: str) -> dict[str, Any]:
        """Return the values that differ from those of ``preset``."""
        usual = vars(self.from_preset(preset))
        return {name: value for name, value in vars(self).items() if value != usual[name]}

    def __post_init__(self) -> None:
        for option in self.options():
            value = getattr(self, option.name)
            allowed = [repr(word) for word in option.choices]
            fits = isinstance(value, str) and value in option.choices
            if option.limits:
                low, high = option.limits
                whole = isinstance(option.default, int)
                noun = "whole number" if whole else "number"
                allowed.append(f"a {noun} from {low:g} to {high:g}")
                is_number = isinstance(value, Integral if whole else Real)
                fits = fits or (is_number and low <= value <= high)
            elif not option.choices:
                allowed = ["True", "False"]
                fits = value in (True, False)
            if not fits:
                raise InputError(f"{option.name} must be {' or '.join(allowed)}; got {value!r}.")
