from .action_layout import layout_from_table as layout_from_table
from .env import NetworkEnv as NetworkEnv
from .scenario import BUILT_IN as BUILT_IN
from .scenario import Scenario as Scenario
from .scenario import load_scenario as load_scenario
from .vec_env import NetworkVecEnv as NetworkVecEnv
