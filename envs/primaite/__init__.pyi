from .env import PrimaiteEnv as PrimaiteEnv
from .installation import Installation as Installation
from .installation import find_primaite as find_primaite
from .parallel_env import PrimaiteParallelEnv as PrimaiteParallelEnv
from .vec_env import PrimaiteVecEnv as PrimaiteVecEnv
