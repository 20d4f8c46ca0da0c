"""Players of fixed rules, and the levels that blend them."""
