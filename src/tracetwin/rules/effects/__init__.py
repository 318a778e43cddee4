"""What a write changes."""
