"""Mistakes and mechanical changes that the book's checks must catch. See docs/checking.md."""
