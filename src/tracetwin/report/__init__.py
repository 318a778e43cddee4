"""A twin as one self-contained web page: what it serves, by which rules, and on what evidence."""

from tracetwin.report.page import render_report

__all__ = ["render_report"]
