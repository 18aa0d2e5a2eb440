"""From the files that factories have to a `Log`.

```
file or bytes --read_table--> Table --parse_events, parse_products--> rows --assemble--> Log
```

`decide` looks at a first sample and settles the options. Parsing then treats each row by itself, so rows can
be stored as they come, in any pieces. All that relates rows to each other happens in `assemble`.
`read_log` and `read_plan` do every step.
"""

from simulator.reading.assembly.attributes import Learnt, typed_frame
from simulator.reading.assembly.log import Assembled, assemble
from simulator.reading.assembly.products import assemble_products
from simulator.reading.deciding.decide import decide
from simulator.reading.files import read_log
from simulator.reading.formats.budget import Budget
from simulator.reading.formats.source import SUFFIXES, PathOrBytes, read_table
from simulator.reading.messages import parse_events, parse_products
from simulator.reading.options import ReadOptions
from simulator.reading.plans import Plan, load_plan, read_plan
from simulator.reading.result import Reading
from simulator.reading.rows import NUMBER_COLUMNS, Parsed
from simulator.reading.table import Rejected, Table

__all__ = [
    "NUMBER_COLUMNS",
    "SUFFIXES",
    "Assembled",
    "Budget",
    "Learnt",
    "Parsed",
    "PathOrBytes",
    "Plan",
    "ReadOptions",
    "Reading",
    "Rejected",
    "Table",
    "assemble",
    "assemble_products",
    "decide",
    "load_plan",
    "parse_events",
    "parse_products",
    "read_log",
    "read_plan",
    "read_table",
    "typed_frame",
]
