"""Learn a stateful twin of a web application from one recording."""
