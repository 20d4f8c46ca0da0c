"""Every interface timed beside its peer: `python -m benchmarks`. docs/speed.md has the results."""
