"""DBM policy and value heads, and the Stable-Baselines3 policies built from them."""

import lazy_loader

# Names are listed in __init__.pyi and imported on first use, which keeps start-up short.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
