import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from taucmd.errors import TauError
from taucmd.store.array_file import Reader, Writer
from taucmd.store.packing import pack, unpack


@given(arrays(st.sampled_from(["u1", "i1", "i2", "i4"]), st.integers(1, 20)), st.integers(0, 30))
def test_a_column_comes_back_as_it_was(values, shift):
    for column in (values, values.astype(np.int64) << shift):
        for as_steps in (False, True):
            packed = pack(Writer(file := io.BytesIO()), column, as_steps)
            assert unpack(Reader(file, "a"), packed, len(column)).tolist() == column.tolist()


def test_a_changed_byte_is_noticed():
    writer = Writer(file := io.BytesIO())
    writer.close_with(writer.array(np.arange(5.0)))
    for place in range(8, len(file.getvalue())):
        data = bytearray(file.getvalue())
        data[place] ^= 1
        reader = Reader(io.BytesIO(data), "the file")
        with pytest.raises(TauError, match="the file is damaged"):
            reader.array(reader.document())
