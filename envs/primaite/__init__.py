"""Real, unmodified PrimAITE, run in worker processes under the interpreter that has it installed."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
