"""Players that search before they move."""
