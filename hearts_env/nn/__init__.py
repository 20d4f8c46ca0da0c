"""Trained networks without torch: their features, their files and a compiled forward pass."""
