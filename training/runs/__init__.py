"""A run around its updates: where it starts, its folder, and watching it."""
