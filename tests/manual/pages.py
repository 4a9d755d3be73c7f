"""The fenced blocks of the README and the manual, and the rows that their examples use."""

import datetime
import re
from decimal import Decimal

import pyarrow as pa

# Its groups are the comment before a block, if there is one, the block's kind, and its text.
BLOCK = re.compile(r"^(<!-- .+? -->\n+)?```(\w*)\n((?s:.*?))^```$", re.MULTILINE)
ORDERS = pa.table(
    {
        "id": range(1, 1001),
        "customer": [f"customer {number % 40}" for number in range(1000)],
        "region": [("EU", "US", "APAC")[number % 3] for number in range(1000)],
        "amount": pa.array([Decimal(number * 7919 % 50000) / 100 for number in range(1000)], pa.decimal128(10, 2)),
        "shipped": [datetime.date(2024, 1, 1) + datetime.timedelta(number * 182 // 1000) for number in range(1000)],
    }
)
