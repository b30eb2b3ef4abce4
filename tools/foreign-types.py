"""Writes the test fixture of Arrow types that R's arrow package can't make. It needs pyarrow."""

import pyarrow as pa

codes = pa.array([0, None, 1, 0], pa.uint32())
table = pa.table({
    "bytes": pa.array([b"a", None, b"b", b"c"], pa.binary_view()),
    "view": pa.array(["b", None, "a", "b"], pa.string_view()),
    "codes": pa.DictionaryArray.from_arrays(codes, pa.array(["p", "q"], pa.large_string())),
    "json": pa.array(["1", None, "2", "{}"], pa.json_()),
    "uuid": pa.array([bytes(range(16))] * 4, pa.uuid()),
    "x": pa.array([1.0, None, 2.0, 6.0]),
})
with pa.ipc.new_file("tests/testthat/fixtures/foreign-types.arrow", table.schema) as writer:
    writer.write_table(table)
