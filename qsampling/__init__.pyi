from .errors import SamplerError as SamplerError
from .gibbs import GibbsSampler as GibbsSampler
from .gibbs import gibbs_sweeps as gibbs_sweeps
from .problem import Problem as Problem
from .registry import make_sampler as make_sampler
from .sampler import Sampler as Sampler
