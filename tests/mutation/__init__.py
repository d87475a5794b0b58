"""Measure whether the book's checks can fail: ``make mutation``."""
