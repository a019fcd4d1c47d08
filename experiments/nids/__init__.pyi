from .evaluation import evaluate as evaluate
from .scoring import score as score
from .training import calibrate as calibrate
from .training import train as train
