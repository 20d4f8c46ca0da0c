"""Determinization: which deals fit a view, and drawing them."""
