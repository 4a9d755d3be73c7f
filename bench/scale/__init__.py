"""Each workload at its own size and at ten times that, with serac alone."""
