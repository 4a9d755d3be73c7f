"""The first inputs of each fuzz target. `SEEDS` maps a target's name to a function that gives them."""

from support.corpus import CORPUS


def parquet(serac):
    """Small files of the corpus, and what serac writes when it loads some of them."""
    foreign = sorted(path for path in (CORPUS / "parquet").rglob("*.parquet") if path.stat().st_size < 8000)
    for name in ("alltypes_plain", "nullable.impala", "nested_maps.snappy", "int32_with_null_pages"):
        serac.load(f"db.{name.replace('.', '_')}", CORPUS / "parquet" / f"{name}.parquet")
    return [path.read_bytes() for path in [*foreign, *serac.warehouse.rglob("*.parquet")]]


def thrift(serac):
    """The footer and the first page header of each."""
    files = parquet(serac)
    footers = [data[-8 - int.from_bytes(data[-8:-4], "little") : -8] for data in files]
    return footers + [data[4:100] for data in files]


def variant(serac):
    paths = (CORPUS / "parquet" / "variant").glob("*.metadata")
    return [path.read_bytes() + path.with_suffix(".value").read_bytes() for path in paths]


SEEDS = {"parquet": parquet, "thrift": thrift, "variant": variant}
