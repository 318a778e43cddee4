"""Twins inside other frameworks. Each module needs the extra of its name, and nothing else imports it."""
