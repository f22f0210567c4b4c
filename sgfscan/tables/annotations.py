"""`annotations`: one row for each value of a node's property that was asked for."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from sgfscan.tables.arrow_columns import node_keys
from sgfscan.tables.columns import INT, KEY, TEXT, Columns, Replayed, Table, Written, schema

if TYPE_CHECKING:
    from sgfscan.go.replay import Replay
    from sgfscan.inarow.replay import Replay as InarowReplay


_NUMBER = r"^\s*\+?(?P<number>-?(?:[0-9]{1,30}\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]{1,2})?)\s*$"


def _build_annotations(replayed: Replayed[Replay | InarowReplay]) -> Columns:
    import pyarrow.compute as pc

    batch, nodes, names, texts = replayed.batch, [], [], []
    firsts = batch.games["first_node"].tolist()
    ends = batch.games["end_node" if replayed.options.variations else "end_main_line"].tolist()
    for written, first, end in zip(
        batch.kept["annotations"].to_pylist(), firsts, ends, strict=True
    ):
        for node, name, text in json.loads(written or "[]"):
            if first + node < end:
                nodes.append(first + node)
                names.append(name)
                texts.append(text or None)
    values = pa.array(texts, TEXT)
    return node_keys(batch, np.array(nodes, np.intp)) | {
        "property": pa.array(names, TEXT),
        "value": values,
        "number": pc.struct_field(pc.extract_regex(values, _NUMBER), 0).cast(pa.float64()),
    }


ANNOTATIONS = Table(
    "annotations",
    schema(*KEY, (INT, "node move_number"), (TEXT, "property value?"), (pa.float64(), "number?")),
    Written.IF_NAMED,
    {"go": _build_annotations, "inarow": _build_annotations},
)
