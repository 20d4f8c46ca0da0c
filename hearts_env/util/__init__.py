"""Plumbing that knows nothing of Hearts."""
