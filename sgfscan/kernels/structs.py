"""The structs in which kernels keep their state: annotated classes, from which dtypes are made.

A struct is one NumPy record. Compiled code reaches its fields as attributes, and Python as items.
"""

from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self, cast, get_origin, get_type_hints

import numpy as np

Int8 = Annotated[int, np.int8]
Int16 = Annotated[int, np.int16]
Int32 = Annotated[int, np.int32]
Int64 = Annotated[int, np.int64]
Flag = Annotated[bool, np.bool_]


class Struct:
    """A field is one of the types above, another struct, or `Annotated[Array, type, shape]`."""

    dtype: ClassVar[np.dtype[np.void]]

    def __init_subclass__(cls) -> None:
        hints = get_type_hints(cls, include_extras=True)
        del hints["dtype"]
        fields = [
            (name, *hint.__metadata__) if get_origin(hint) is Annotated else (name, hint.dtype)
            for name, hint in hints.items()
        ]
        cls.dtype = np.dtype(fields, align=True)

    @classmethod
    def zeros(cls) -> Self:
        return cast(Self, np.zeros(1, cls.dtype)[0])

    if TYPE_CHECKING:

        def __getitem__(self, field: str) -> Any: ...

        def __setitem__(self, field: str, value: Any) -> None: ...
