"""Players from outside: users' objects, and programs by the line protocol."""
