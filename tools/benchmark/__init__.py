"""The benchmarks of docs/performance.md. See ./dev benchmark --help."""
