"""The parameters of a list, and its order."""
