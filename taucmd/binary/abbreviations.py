"""The layouts of a unit's entries, each with a plan for passing over an entry unread."""

from typing import NamedTuple

from taucmd.binary.codes import At, Form
from taucmd.binary.cursor import Bytes, Cursor, Damaged

_UNIT_REFERENCES = (Form.REF1, Form.REF2, Form.REF4, Form.REF8)


class Abbreviation(NamedTuple):
    tag: int
    has_children: bool
    attributes: list[tuple[int, int, int]]  # name, form, and the value of an implicit constant
    has_code: bool
    # To pass over an entry: for each step, so many bytes and then a value of that form, whose size
    # varies. Then `tail` more bytes.
    steps: list[tuple[int, int]]
    tail: int
    sibling_size: int  # of the last value, if that is the offset of the next sibling; or else 0


class Abbreviations(dict[int, Abbreviation]):
    """By code. The table is read only as far as the codes that are looked up."""

    def __init__(self, section: Bytes, offset: int, sizes: dict[int, int]) -> None:
        self._cursor = Cursor(section, offset)
        self._sizes = sizes
        self._ended = False

    def __missing__(self, wanted: int) -> Abbreviation:
        while not self._ended and (code := self._cursor.unsigned()):
            self[code] = self._read()
            if code == wanted:
                return self[code]
        self._ended = True
        raise Damaged(f"no abbreviation {wanted}")

    def _read(self) -> Abbreviation:
        cursor = self._cursor
        tag, has_children = cursor.unsigned(), bool(cursor.byte())
        attributes, steps = [], []
        tail = sibling_size = 0
        has_code = False
        while True:
            name, form = cursor.unsigned(), cursor.unsigned()
            if not name and not form:
                break
            attributes.append((name, form, cursor.signed() if form == Form.IMPLICIT_CONST else 0))
            has_code = has_code or name in (At.LOW_PC, At.RANGES)
            is_sibling = name == At.SIBLING and form in _UNIT_REFERENCES
            sibling_size = self._sizes[form] if is_sibling else 0
            if form in self._sizes:
                tail += self._sizes[form]
            else:
                steps.append((tail, form))
                tail = 0
        return Abbreviation(tag, has_children, attributes, has_code, steps, tail, sibling_size)
