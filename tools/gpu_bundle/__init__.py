"""Packs the checks and benchmarks that need a real GPU into one archive. See README.md."""
