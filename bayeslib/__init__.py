"""Helpers for the book *Bayesian Regression and Hypothesis Testing in Python*.

Each name loads its module on first use, so ``import bayeslib`` costs nothing and changes nothing.
"""

import lazy_loader

# The public names are listed once, in __init__.pyi, where editors and mypy read them too.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
