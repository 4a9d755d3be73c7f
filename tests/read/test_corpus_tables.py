"""Every table of the corpus gives the rows that its writers vouch for."""

import pytest

from support.corpus import corpus_tables
from support.rows import assert_same_rows

pytestmark = pytest.mark.sanitize


@pytest.mark.parametrize("table", corpus_tables(), ids=lambda table: table.name)
def test_a_corpus_table_gives_its_expected_rows(serac, table):
    rows = serac.scan(*table.arguments)
    assert len(rows) == table.row_count
    if table.expected:
        assert_same_rows(rows, table.expected_rows())
