from .plateau import analyse as analyse
from .plateau import plateau_episode as plateau_episode
