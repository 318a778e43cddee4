"""What an application may demand of a write. `rules.guards.rejects` turns demands into answers."""
