"""Web events: rows with a timestamp, a 64-bit key, a URL, a country, a nullable amount, a struct and a list."""

import datetime
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

DAYS = 80
FIRST_DAY = datetime.datetime(2025, 1, 1, tzinfo=datetime.timezone.utc)
FLAT_COLUMNS = ["at", "key", "url", "country", "amount"]

COUNTRIES = "US DE GB FR IN BR JP CA AU NL ES IT SE PL MX KR TR ID CH NO".split()
SECTIONS = "products search blog cart account help offers reviews brands stores".split()
WORDS = "red blue summer winter shoes jacket lamp table phone cable garden coffee travel kids pro mini".split()
SYSTEMS = ["Android", "iOS", "Windows", "macOS", "Linux"]
BROWSERS = ["Chrome", "Safari", "Firefox", "Edge"]


def _pick(random: np.random.Generator, choices: Sequence[str], count: int) -> pa.Array:
    """Earlier choices are more common."""
    weights = 1 / np.arange(1, len(choices) + 1)
    return pa.array(choices).take(random.choice(len(choices), count, p=weights / weights.sum()))


def _numbers(random: np.random.Generator, below: int, count: int) -> pa.Array:
    return pa.array(random.integers(0, below, count)).cast(pa.string())


def events(count: int, seed: int = 1) -> pa.Table:
    """The same rows for the same arguments, in order of time, spread over DAYS days."""
    random = np.random.default_rng(seed)
    micros = int(FIRST_DAY.timestamp()) * 10**6 + np.sort(random.integers(0, DAYS * 86_400 * 10**6, count))
    path = [_pick(random, SECTIONS, count), "/", _pick(random, WORDS, count), "-", _pick(random, WORDS, count)]
    query = ["/", _numbers(random, 10**6, count), "?ref=", _pick(random, WORDS, count)]
    system, browser = _pick(random, SYSTEMS, count), _pick(random, BROWSERS, count)
    agent = ["Mozilla/5.0 (", system, ") AppleWebKit/537.36 (KHTML, like Gecko) ", browser, "/1"]
    device = {
        "os": system,
        "width": pa.array(random.choice([360, 390, 414, 768, 1366, 1920, 2560], count)),
        "agent": pc.binary_join_element_wise(*agent, _numbers(random, 40, count), ".0", ""),
    }
    offsets = np.concatenate([[0], np.cumsum(random.integers(0, 5, count))])
    columns = {
        "at": pa.array(micros, pa.timestamp("us", "UTC")),
        "key": random.integers(0, 2**63, count),
        "url": pc.binary_join_element_wise("https://shop.example.com/", *path, *query, ""),
        "country": _pick(random, COUNTRIES, count),
        "amount": pa.array(random.lognormal(3, 1, count).round(2), mask=random.random(count) < 0.3),
        "device": pa.StructArray.from_arrays(list(device.values()), list(device)),
        "tags": pa.ListArray.from_arrays(pa.array(offsets, pa.int32()), _pick(random, WORDS, int(offsets[-1]))),
    }
    return pa.table(columns)


def event_batches(count: int, rows_each: int = 1_000_000) -> Iterator[pa.Table]:
    """More rows than should be held at once. Each batch covers all of the days."""
    for seed, start in enumerate(range(0, count, rows_each), 1):
        yield events(min(rows_each, count - start), seed)
