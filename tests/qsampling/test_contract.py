import numpy as np
import pytest
from qblue.qsampling import make_sampler
from scipy.special import entr

from .contract import SamplerContract


class TestGibbs(SamplerContract):
    @pytest.fixture
    def sampler(self):
        return make_sampler("gibbs")


class TestGibbsInTorch(SamplerContract):
    @pytest.fixture
    def sampler(self):
        return make_sampler("gibbs", device="cpu:0")  # any device but plain `cpu` takes the torch path


class TestExact(SamplerContract):
    @pytest.fixture
    def sampler(self):
        return make_sampler("exact")


class TestAnnealing(SamplerContract):
    @pytest.fixture
    def sampler(self):
        return make_sampler("annealing")


class TestMeanField(SamplerContract):
    gives_bits = False
    strong_couplings = 0.4  # beyond this it is a poor approximation; test_mean_field.py covers what still holds

    @pytest.fixture
    def sampler(self):
        return make_sampler("mean-field")

    def free_energy(self, problem, reads):
        return (problem.energies(reads) - np.sum(entr(reads) + entr(1 - reads), axis=2))[:, 0]
