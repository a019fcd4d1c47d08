from .blue.evaluation import Evaluation as Evaluation
from .blue.evaluation import evaluate as evaluate
from .blue.loading import load_model as load_model
from .blue.run import Run as Run
from .blue.settings import RunSettings as RunSettings
from .blue.training import train as train
from .detector.estimator import AnomalyDetector as AnomalyDetector
