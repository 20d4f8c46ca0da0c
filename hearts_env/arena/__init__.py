"""Who sits where, and the one loop that plays until Python must answer."""
