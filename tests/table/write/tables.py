"""The kinds of table that rows are changed in."""

LAYOUTS = [(1, "copy-on-write"), (2, "copy-on-write"), (2, "merge-on-read"), (3, "copy-on-write"), (3, "merge-on-read")]


def properties(layout):
    version, mode = layout
    modes = ", ".join(f"'write.{command}.mode' = '{mode}'" for command in ("delete", "update", "merge"))
    return f"TBLPROPERTIES ('format-version' = '{version}', {modes})"
