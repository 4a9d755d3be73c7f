"""The parts of `make test-engines`, of which CI runs one at a time. Each should take at most four minutes."""

# A test belongs to the first turn that lists the start of its path.
TURNS = {
    "kafka-hadoop": ["tests/ingest/", "tests/remote/", "tests/table/migration/"],
    "wheel": ["tests/packaging/test_wheel.py"],
    "trino-flink": ["tests/server/test_engines.py"],
    "aarch64": ["tests/packaging/test_aarch64.py"],
    "rest-protocol": ["tests/server/"],
    "packages": ["tests/packaging/"],
    "others": ["tests/"],
}


def chosen_turn(choice: str) -> str:
    """`choice` is a turn's name, or any number, which counts round the turns."""
    name = list(TURNS)[int(choice) % len(TURNS)] if choice.isdigit() else choice
    if name not in TURNS:
        raise ValueError(f"the turns are {', '.join(TURNS)}")
    return name


def turn_of(test: str) -> str:
    return next(name for name, paths in TURNS.items() if test.startswith(tuple(paths)))
