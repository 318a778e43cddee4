"""A twin in tests: a pytest plugin, and an httpx transport that needs no socket."""
