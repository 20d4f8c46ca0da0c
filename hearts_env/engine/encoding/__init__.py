"""A view or a whole table as an array of numbers."""
