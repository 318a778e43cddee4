"""Rules that follow references: embeds, counters, trees, links, and what a write does to related entities."""
