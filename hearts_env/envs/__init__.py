"""Thin adapters from the engine to the interfaces that RL libraries expect."""
