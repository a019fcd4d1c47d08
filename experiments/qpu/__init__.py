"""Before a run on a QPU: what it will cost, and the calibration that it will use."""

import lazy_loader

# Names are listed in __init__.pyi and imported on first use, which keeps start-up short.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
