"""The built-in network simulator. It reads PrimAITE 2 lay-down and training files."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
