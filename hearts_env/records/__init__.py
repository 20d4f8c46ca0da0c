"""Matches as JSON, and their replay."""
