"""Checks live profiling on a real GPU. Run it as `./dev gpu-check`."""
