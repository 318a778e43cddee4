"""Expressions that follow references."""
