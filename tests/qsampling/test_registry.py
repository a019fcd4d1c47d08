import subprocess
import sys

import pytest
from qblue.qsampling import SamplerError, SamplerSettings, make_sampler


@pytest.mark.parametrize("name", ["gibbs", "exact", "mean-field", "annealing", "emulator"])
def test_a_sampler_carries_its_name(name):
    assert make_sampler(name).name == name


def test_spelling_is_lenient():
    assert make_sampler(" Mean_Field", Iterations=3).iterations == 3
    assert make_sampler("gibbs", sweeps="100").sweeps == make_sampler("gibbs", sweeps=1e2).sweeps == 100


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("gibs", {}, "Did you mean 'gibbs'"),
        ("zzz", {}, "Choose from: gibbs, exact"),
        ("gibbs", {"sweep": 3}, "no option 'sweep'. Did you mean 'sweeps'"),
        ("gibbs", {"sweeps": 3, "Sweeps": 4}, "given twice"),
        ("gibbs", {"name": "exact"}, "no option 'name'"),
        ("exact", {"sweeps": 3}, "It takes none"),
        ("gibbs", {"sweeps": 0}, "sweeps must be a whole number from 1"),
        ("annealing", {"sweeps": "many"}, "not 'many'"),
        ("mean-field", {"iterations": True}, "not True"),
        ("gibbs", {"device": "abacus"}, "cannot use device 'abacus'"),
        ("gibbs", {"device": "cuda:99"}, "cannot use device 'cuda:99'"),
    ],
)
def test_mistakes_are_named(name, options, message):
    with pytest.raises(SamplerError, match=message):
        make_sampler(name, **options)


def test_the_default_sampler_loads_neither_torch_nor_dwave():
    code = "import sys, qblue.qsampling as q; q.make_sampler(); print({'torch', 'dimod', 'dwave'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_budget_among_the_options_is_the_budget(tmp_path):
    given = {"sampler": "Emulator", "sampler-options": {"Budget": 5, "solver": "zephyr", "noise": 0.1}}
    wanted = {"budget": 5, "solver": "zephyr", "noise": 0.1, "ledger": str(tmp_path)}
    assert SamplerSettings.parse(given).options(tmp_path) == wanted
    assert SamplerSettings.parse(given | {"qpu_budget": 7}).options()["budget"] == 7
    assert SamplerSettings.parse({"qpu_budget": 7}).options(tmp_path) == {}
