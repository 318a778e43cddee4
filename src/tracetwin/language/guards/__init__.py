"""What stops a call."""
