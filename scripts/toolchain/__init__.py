"""Fetches the compilers and library sources that tests, examples and benchmarks need."""
