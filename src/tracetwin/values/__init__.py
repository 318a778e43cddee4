"""Plain values: JSON, pointers, clocks, ids, text, files and limits. Nothing here knows what a twin is."""
