"""Arrow tables as pandas DataFrames."""

import pandas as pd
import pyarrow as pa

_NULLABLE = {
    pa.int32(): pd.Int32Dtype(),
    pa.int64(): pd.Int64Dtype(),
    pa.bool_(): pd.BooleanDtype(),
}


class _ListDtype(pd.ArrowDtype):  # type: ignore[misc]
    """pandas stores `str(dtype)` in a Parquet file, and cannot parse that of an Arrow list."""

    def __str__(self) -> str:
        return "object"

    def __eq__(self, other: object) -> bool:
        if isinstance(other, pd.ArrowDtype):
            return bool(self.pyarrow_dtype == other.pyarrow_dtype)
        return bool(other == self.name)

    def __hash__(self) -> int:
        return hash(pd.ArrowDtype(self.pyarrow_dtype))

    @classmethod
    def construct_array_type(cls) -> "type[_ListArray]":
        return _ListArray


class _ListArray(pd.arrays.ArrowExtensionArray):  # type: ignore[misc]
    """Lists that stay in Arrow's compact form, and read as Python lists one cell at a time."""

    @property
    def dtype(self) -> pd.ArrowDtype:
        kind = super().dtype.pyarrow_dtype
        return _ListDtype(kind) if pa.types.is_list(kind) else pd.ArrowDtype(kind)


def to_frame(table: pa.Table) -> pd.DataFrame:
    """A column's dtype follows from the schema alone, not from whether it happens to hold nulls."""
    columns = {}
    for field, column in zip(table.schema, table.columns, strict=True):
        if pa.types.is_list(field.type):
            columns[field.name] = pd.Series(_ListArray(column))
        else:
            columns[field.name] = column.to_pandas(
                types_mapper=_NULLABLE.get if field.nullable else None
            )
    return pd.DataFrame(columns, copy=False)
