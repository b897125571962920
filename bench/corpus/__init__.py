"""Real libraries, timed on wzc, its peers and natively. docs/benchmarks.md gives the method."""
