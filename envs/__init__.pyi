from .errors import InputError as InputError
from .errors import RunError as RunError
from .layout import Layout as Layout
