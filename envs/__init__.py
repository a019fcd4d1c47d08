"""What agents learn from: the network simulator, real PrimAITE, and flow data sets."""

import lazy_loader

# Names are listed in __init__.pyi and imported on first use, which keeps start-up short.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
