"""Compiled kernels: the only place that knows how Hearts is played."""
