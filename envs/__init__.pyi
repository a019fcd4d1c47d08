from . import network as network
from .errors import InputError as InputError
from .errors import RunError as RunError
from .factory import layout_of as layout_of
from .factory import make as make
from .factory import make_vec as make_vec
from .layout import Layout as Layout
