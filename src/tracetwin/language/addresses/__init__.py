"""How a call names what it is about."""
