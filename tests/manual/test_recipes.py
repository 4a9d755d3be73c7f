"""The recipes leave the rows that they promise, whether serac or Spark runs their SQL."""

from collections import Counter

from manual.pages import ORDERS
from manual.test_examples import run_steps, steps
from support.command import PROGRAM
from support.tools import CHECKOUT

PAGE = CHECKOUT / "docs/recipes.md"


def assert_outcome(serac):
    """900 orders that the upsert left and its 200, with EU renamed and US back again."""
    regions = ORDERS["region"].to_pylist()
    expected = Counter(region.replace("EU", "EMEA") for region in regions[:900] + regions[:200])
    rows = serac.scan("shop.orders")
    assert sorted(rows["id"].to_pylist()) == list(range(1, 1101))
    assert Counter(rows["region"].to_pylist()) == expected
    metadata = serac.metadata("shop.orders")
    assert list(metadata["refs"]) == ["main"] and metadata["properties"]["history.expire.min-snapshots-to-keep"] == "10"


def test_in_serac(serac):
    run_steps(serac, steps(PAGE))
    assert_outcome(serac)


def test_with_spark_running_the_sql(serac, spark):
    def shell_steps():
        for command, stdin in steps(PAGE):
            if command[0] == PROGRAM:
                spark.sql(*filter(str.strip, command[-1].split(";")))
            else:
                yield command, stdin

    run_steps(serac, shell_steps())
    assert_outcome(serac)
