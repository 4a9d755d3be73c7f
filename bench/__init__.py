"""Benchmarks of serac beside its peers. docs/benchmarks.md gives the method; harness.py says how to add one."""
