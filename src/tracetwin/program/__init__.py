"""Programs: Python over the engine's state, which corrects one field of a twin or replaces all of it."""
