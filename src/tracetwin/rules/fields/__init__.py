"""Expressions that explain a value."""
