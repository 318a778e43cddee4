"""Judges a finished model: plays the capture to it, and says which operations may be served."""
