"""What the routes, types and ids are, where answers show them, and what each write targets."""
