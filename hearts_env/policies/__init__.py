"""Players: the protocol, the baselines, outside programs and loading by name."""
