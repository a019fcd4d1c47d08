"""Intrusion detection from files: train, evaluate and score."""

import lazy_loader

# Loaded on first use, so that scoring does not wait for scikit-learn and matplotlib.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
