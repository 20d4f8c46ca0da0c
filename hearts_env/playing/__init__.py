"""A person at the table: live games, replays and the review of their moves."""
