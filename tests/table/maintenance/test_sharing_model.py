"""Seeded histories of copies, second names, imports and shared paths, with every kind of cleanup between them."""

import random
import shutil
from dataclasses import dataclass, field

import pytest

from support.command import Serac, local_path
from table.maintenance.histories import FAR_FUTURE, age_all, ids, plant

STEPS = 30


@dataclass
class Table:
    catalog: Serac
    name: str
    rows: list = field(default_factory=list)

    def sql(self, text):
        return self.catalog.sql(text.replace("$", self.name))

    def location(self):
        return local_path(self.catalog.metadata(self.name)["location"])


class World:
    def __init__(self, folder, seed):
        self.folder, self.chooser = folder, random.Random(seed)
        self.numbers = iter(range(1_000_000))
        self.catalogs = [self.new_catalog() for _ in range(2)]
        self.tables, self.users_files = [], []

    def new_catalog(self):
        home = self.folder / f"home{next(self.numbers)}"
        home.mkdir()
        return Serac(home)

    def new_name(self):
        table = Table(self.chooser.choice(self.catalogs), f"db.t{next(self.numbers)}")
        self.tables.append(table)
        return table

    def create(self, _=None):
        table = self.new_name()
        self.users_files.append(plant(table.catalog.warehouse / table.name.replace(".", "/") / "data/mine.txt"))
        table.sql(f"""CREATE NAMESPACE IF NOT EXISTS db; CREATE TABLE $ (id BIGINT) TBLPROPERTIES (
            'format-version' = '{self.chooser.choice([2, 3])}', 'write.delete.mode' = 'merge-on-read')""")
        self.append(table)
        return table

    def append(self, table, verb="INTO"):
        rows = [next(self.numbers) for _ in range(3)]
        table.sql(f"INSERT {verb} $ VALUES {', '.join(f'({row})' for row in rows)}")
        table.rows = table.rows + rows if verb == "INTO" else rows

    def overwrite(self, table):
        self.append(table, "OVERWRITE")

    def delete(self, table):
        self.append(table)
        table.sql(f"DELETE FROM $ WHERE id = {table.rows.pop()}")

    def register(self, table):
        twin = self.new_name()
        twin.sql(f"CALL system.register_table('$', '{table.catalog.metadata_location(table.name)}')")
        twin.rows = list(table.rows)

    def add_files(self, table):
        donor = self.create()
        source = donor.location() / "data"
        (source / "mine.txt").unlink()
        self.users_files.pop()
        table.sql(f"CALL system.add_files('$', '`parquet`.`{source}`')")
        table.rows = table.rows + donor.rows

    def share_path(self, table):
        path = self.chooser.choice([self.folder / "shared", self.chooser.choice(self.tables).location() / "data"])
        table.sql(f"ALTER TABLE $ SET TBLPROPERTIES ('write.data.path' = '{path}')")
        self.append(table)
        if self.chooser.random() < 0.5:
            table.sql("ALTER TABLE $ UNSET TBLPROPERTIES ('write.data.path')")

    def copy(self, table):
        copied = self.new_catalog()
        shutil.copytree(table.catalog.warehouse, copied.warehouse, copy_function=shutil.copy)
        copied.sql("SHOW NAMESPACES")
        self.catalogs.append(copied)
        self.tables += [Table(copied, one.name, list(one.rows)) for one in self.tables if one.catalog is table.catalog]

    def clean_up(self, table):
        age_all(self.folder)
        table.sql(f"CALL system.expire_snapshots('$', {FAR_FUTURE}); CALL system.remove_orphan_files('$')")
        path = table.catalog.metadata(table.name)["properties"].get("write.data.path")
        if path:
            table.sql(f"CALL system.remove_orphan_files('$', location => '{path}')")
        table.catalog.run("maintain")

    def drop(self, table):
        table.sql(f"DROP TABLE $ {self.chooser.choice(['', 'PURGE', 'PURGE'])}")
        self.tables = [one for one in self.tables if one is not table]

    def check(self):
        for table in self.tables:
            assert ids(table.catalog, table.name) == sorted(table.rows), table
        assert all(path.exists() for path in self.users_files)


def play(folder, seed):
    world = World(folder, seed)
    changes = [world.create, world.delete, world.overwrite, world.overwrite, world.register, world.register]
    changes += [world.add_files, world.share_path, world.copy, world.clean_up, world.clean_up, world.drop]
    for _ in range(STEPS):
        table = world.chooser.choice(world.tables) if world.tables else world.create()
        change = world.chooser.choice(changes)
        print(seed, change.__name__, table.catalog.folder.name, table.name)
        change(table)
    world.check()
    while world.tables:
        table = world.chooser.choice(world.tables)
        print(seed, "last", table.catalog.folder.name, table.name)
        assert ids(table.catalog, table.name) == sorted(table.rows)
        world.overwrite(table)
        world.clean_up(table)
        table.catalog.run("check", table.name)
        world.drop(table)
    world.check()


@pytest.mark.parametrize("first_seed", range(4))
def test_every_table_stays_readable(tmp_path, soak, first_seed):
    for seed in range(first_seed, 4 * soak, 4):
        (tmp_path / str(seed)).mkdir()
        play(tmp_path / str(seed), seed)
