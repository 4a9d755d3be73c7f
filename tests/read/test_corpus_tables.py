"""Every table of the corpus with Parquet data gives the rows that its writers vouch for."""

import pytest

from support.corpus import corpus_tables
from support.rows import assert_same_rows

pytestmark = pytest.mark.sanitize

TABLES = [table for table in corpus_tables() if not table.features & {"orc", "avro"}]


@pytest.mark.parametrize("table", TABLES, ids=lambda table: table.name)
def test_a_corpus_table_gives_its_expected_rows(serac, table):
    rows = serac.scan(*table.arguments)
    assert len(rows) == table.row_count
    if table.expected:
        assert_same_rows(rows, table.expected_rows())


def test_the_corpus_has_tables_of_every_kind():
    assert {"v1", "v2", "v3", "name-mapping", "defaults"} <= {feature for table in TABLES for feature in table.features}
