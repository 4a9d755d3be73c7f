"""Checks that includes run one way: a file may include its own layer and those of earlier rows."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Layers of one row may not include each other.
LAYERS = [
    ["base"],
    ["codec"],
    ["arrow"],
    ["net"],
    ["io"],
    ["avro", "parquet", "orc", "puffin", "text"],
    ["types"],
    ["expr"],
    ["metadata"],
    ["manifest"],
    ["catalog"],
    ["scan"],
    ["data"],
    ["commit"],
    ["table"],
    ["sql"],
    ["api"],
    ["server", "ingest"],
    ["cli"],
]
RANKS = {layer: rank for rank, row in enumerate(LAYERS) for layer in row}
INCLUDE = re.compile(r'\s*#\s*include\s*(?:"([^"]+)"|<([^>]+)>)')


def problems(checkout: Path) -> Iterator[str]:
    for path in sorted([*checkout.glob("src/**/*.[ch]"), *checkout.glob("include/**/*.h")]):
        name = path.relative_to(checkout)
        layer = name.parts[1]
        if name.parts[0] == "src" and layer not in RANKS:
            yield f"{name}: {layer} is not a layer"
            continue
        for number, line in enumerate(path.read_text().splitlines(), 1):
            match = INCLUDE.match(line)
            if not match:
                continue
            header = match[1] or match[2]
            used = header.split("/")[0]
            if used in ("serac", layer) or (match[2] and not (checkout / "src" / header).exists()):
                continue
            if used not in RANKS:
                yield f'{name}:{number}: name the layer, as in "{layer}/{Path(header).name}"'
            elif RANKS[used] >= RANKS.get(layer, 0):
                yield f"{name}:{number}: {layer} may not include {header}"


if __name__ == "__main__":
    sys.exit("\n".join(problems(Path(sys.argv[1] if sys.argv[1:] else "."))) or None)
