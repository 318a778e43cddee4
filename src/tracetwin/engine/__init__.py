"""Answers calls: the interpreter, the recordings behind it, and episodes."""
