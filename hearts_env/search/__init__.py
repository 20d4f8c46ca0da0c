"""Trying moves on sampled deals."""
