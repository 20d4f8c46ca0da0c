"""Comparing policies."""
