"""Writes docs/functions.md from what a build of serac defines: `function_page.py build/serac`."""

import re
import subprocess
import sys
import textwrap
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs/functions.md"

# SHOW FUNCTIONS leaves these out, because the parser or the analyser reads them itself.
SYNTAX = {"case", "cast", "grouping", "grouping_id", "range", "struct"}

TEMPLATE = """\
# Functions

serac's SQL has Spark 4.1's built-in functions, with the results, types and column names that they have in Spark's ANSI
mode. [Spark's reference](https://spark.apache.org/docs/4.1.0/api/sql/index.html) describes each one.

```sql
SELECT regexp_extract('order-1042', '[0-9]+', 0) AS id, variant_get(parse_json('[1, 2]'), '$[1]', 'int') AS second;
```

`scripts/function_page.py` writes this page.

## Supported

{supported}

## Not supported

A call of one of these is refused by name.

{missing}

So are these uses of supported functions:

- A collation other than `UTF8_BINARY`, and a seed for `uuid`.
- In a regular expression, Unicode blocks such as `\\p{{InGreek}}`, `\\N{{name}}`, and a lookbehind whose length varies.
- An exponent in the pattern of `format_number`, and `%a`, `%h` and `%t` in `format_string`.
- For JSON, CSV and XML, a schema that is written in JSON, a locale other than English, and a few rare options.
- A key that is repeated in an object that `from_json` reads as a map.
"""


def supported_names(program: str) -> set[str]:
    with TemporaryDirectory() as home:
        command = [program, "sql", "--warehouse", home, "--dialect", "spark", "--format", "csv", "SHOW FUNCTIONS"]
        lines = subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()
    return SYNTAX | {name for name in lines[1:] if name.isidentifier()}


def missing_names() -> set[str]:
    source = (ROOT / "src/sql/functions/missing.c").read_text()
    return set(re.findall(r"\w+", source.split("missing_names[] =")[1].split(";")[0]))


def page(program: str) -> str:
    def paragraph(names: list[str]) -> str:
        return textwrap.fill(", ".join(f"`{name}`" for name in names), 120)

    by_initial = groupby(sorted(supported_names(program)), key=lambda name: name[0])
    supported = "\n\n".join(paragraph(list(names)) for _, names in by_initial)
    return TEMPLATE.format(supported=supported, missing=paragraph(sorted(missing_names())))


if __name__ == "__main__":
    PAGE.write_text(page(sys.argv[1]))
