"""The application's state before and after every exchange, as its answers show it."""
