"""An extension of nbval that checks numbers, figures and prose. See docs/checking.md."""
