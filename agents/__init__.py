"""The Blue agent, the anomaly detector, and how each is saved."""

import lazy_loader

# Names are listed in __init__.pyi and imported on first use, which keeps start-up short.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
