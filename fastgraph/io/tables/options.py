"""The options that all readers of tables share."""

import dataclasses
from typing import Literal, TypedDict

from fastgraph.errors import InputError
from fastgraph.io.sources import SourceOptions

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "\\s+": " ", "comma": ",", "semicolon": ";"}


class TextOptions(TypedDict, total=False):
    """The type of `**text_options`, which has the fields of `TableOptions`."""

    format: str | None
    sheet: str | None
    encoding: str
    sep: str | None
    header: bool | None
    footer: bool | None
    comment: str | None
    quote: Literal['"', ""] | None
    decimal: Literal[".", ","] | None
    time_format: str | None
    text_ids: bool


@dataclasses.dataclass(frozen=True)
class TableOptions(SourceOptions):
    """Validated `**text_options`, which the docstring of `read_graph` describes.

    `None` means that the value is inferred from the file, with an error if that is ambiguous.
    """

    sep: str | None = None
    header: bool | None = None
    footer: bool | None = None
    comment: str | None = None
    quote: str | None = None
    decimal: str | None = None
    time_format: str | None = None
    text_ids: bool = False

    def __post_init__(self) -> None:
        if self.sep is not None:
            object.__setattr__(self, "sep", _SEPARATOR_NAMES.get(self.sep, self.sep))
            has_valid_length = len(self.sep.encode()) == 1 or self.sep == "::"
            if not has_valid_length or self.sep in '"\r\n\0':
                raise InputError(f"sep must be one ASCII character, '::', 'tab' or 'space', not {self.sep!r}")
        for name, value in [("header", self.header), ("footer", self.footer)]:
            if not isinstance(value, bool | None):
                raise InputError(f"{name} must be True, False or None, not {value!r}")
        if self.quote not in (None, '"', ""):
            raise InputError(f"quote must be '\"' or '', not {self.quote!r}")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"decimal must be '.' or ',', not {self.decimal!r}")
        if self.comment and not (self.comment.isascii() and self.comment.isprintable()):
            raise InputError(f"comment must be ASCII characters, not {self.comment!r}")
        super().__post_init__()

    @property
    def comment_markers(self) -> str:
        return "#%" if self.comment is None else self.comment


def is_column_requested(option: object) -> bool:
    """Return whether an option such as `weight` selects a column. Position 0 does, although it is falsy."""
    return option is not None and option is not False
