from .policy import DBMPolicy as DBMPolicy
from .policy import MaskableDBMPolicy as MaskableDBMPolicy
from .settings import HeadSettings as HeadSettings
from .visible import VisibleUnits as VisibleUnits
