"""The part of the bundle that runs on the GPU machine. It needs only NumPy and test/harness."""
