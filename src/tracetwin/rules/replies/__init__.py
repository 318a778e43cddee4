"""Expressions that render an answer."""
