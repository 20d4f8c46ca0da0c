"""Devices, ranks, tensors as records, and optimisers."""
