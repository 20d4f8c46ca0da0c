"""What the networks are given. `names` lists every entry, and the `v` files write them.

Stored networks depend on every value here, so the values are frozen: a change is a new version, in
new files. They use the engine alone, and no player's opinions.
"""

FEATURES_VERSION = 3
"""Checkpoints record this. Version 2 added the suit critic's, and 3 those for any rules."""
CARDS_VERSION = 1
"""Of `observation="cards"`, which lays out the policy's features for users' own networks."""
