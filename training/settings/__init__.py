"""The tables of a config that every algorithm shares, and how settings are read and merged."""
