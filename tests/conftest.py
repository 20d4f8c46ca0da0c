from hypothesis import settings

# The same examples on every run. No deadline, since a first call may compile.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
