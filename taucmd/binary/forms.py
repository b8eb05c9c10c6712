"""How the value of an attribute is stored."""

from functools import cache
from typing import NamedTuple

from taucmd.binary.codes import Form
from taucmd.binary.cursor import Cursor, Damaged

LEB128_FORMS = {
    *(Form.UDATA, Form.SDATA, Form.REF_UDATA, Form.STRX, Form.ADDRX, Form.LOCLISTX),
    *(Form.RNGLISTX, Form.GNU_ADDR_INDEX, Form.GNU_STR_INDEX),
}
_BLOCK_LENGTH_SIZES = {Form.BLOCK1: 1, Form.BLOCK2: 2, Form.BLOCK4: 4}


class Encoding(NamedTuple):
    version: int
    address_size: int
    offset_size: int


# A form, and the number stored in it. For a string or a block, that is where it starts.
Value = tuple[int, int]


@cache
def fixed_sizes(encoding: Encoding) -> dict[int, int]:
    """The bytes taken by each form that always takes the same number."""
    offsets = (Form.STRP, Form.LINE_STRP, Form.SEC_OFFSET, Form.STRP_SUP)
    return {
        **dict.fromkeys((Form.FLAG_PRESENT, Form.IMPLICIT_CONST), 0),
        **dict.fromkeys((Form.DATA1, Form.REF1, Form.FLAG, Form.STRX1, Form.ADDRX1), 1),
        **dict.fromkeys((Form.DATA2, Form.REF2, Form.STRX2, Form.ADDRX2), 2),
        **dict.fromkeys((Form.STRX3, Form.ADDRX3), 3),
        **dict.fromkeys((Form.DATA4, Form.REF4, Form.REF_SUP4, Form.STRX4, Form.ADDRX4), 4),
        **dict.fromkeys((Form.DATA8, Form.REF8, Form.REF_SUP8, Form.REF_SIG8), 8),
        **dict.fromkeys((*offsets, Form.GNU_REF_ALT, Form.GNU_STRP_ALT), encoding.offset_size),
        Form.DATA16: 16,
        Form.ADDR: encoding.address_size,
        Form.REF_ADDR: encoding.address_size if encoding.version == 2 else encoding.offset_size,
    }


def read_value(cursor: Cursor, form: int, sizes: dict[int, int]) -> Value:
    if form == Form.FLAG_PRESENT:
        return form, 1
    if form in sizes:
        return form, cursor.fixed(sizes[form])
    if form == Form.SDATA:
        return form, cursor.signed()
    if form in LEB128_FORMS:
        return form, cursor.unsigned()
    if form == Form.INDIRECT:
        return read_value(cursor, cursor.unsigned(), sizes)
    start = cursor.at
    if form == Form.STRING:
        cursor.string()
    elif form in (Form.EXPRLOC, Form.BLOCK):
        cursor.take(cursor.unsigned())
    elif form in _BLOCK_LENGTH_SIZES:
        cursor.take(cursor.fixed(_BLOCK_LENGTH_SIZES[form]))
    else:
        raise Damaged(f"unknown form {form:#x}")
    return form, start
