"""One module for each kind of work. Each has a list named WORKLOADS."""
