"""What the end-to-end tests and the benchmarks share: runners for serac and its peers, and row comparison."""
