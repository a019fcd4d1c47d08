import subprocess
import sys

from qblue.envs.primaite.worker import interpreter

# In a process of its own, since it changes the standard library.
COMPARE = """
import random, runpy, sys
from ipaddress import IPv4Address, IPv4Network

def results():
    draw = random.Random(0).choice
    for _ in range(2000):
        text = ".".join(draw(["0", "0", "8", "255", "256"]) for _ in range(4))
        mask = draw(["8", "31", "32", "255.255.0.0", "0.0.0.255", "40"])
        try:
            address = IPv4Address(text)
            network = IPv4Network(draw([f"{text}/{mask}", (text, mask)]), draw([True, False]))
            yield f"{address} {address:x} {network} {network.broadcast_address}"
            yield address in network, next(iter(network.hosts()))
        except ValueError as error:
            yield repr(error)

before = list(results())
runpy.run_path(sys.argv[1])["tune_interpreter"]()
assert list(results()) == list(results()) == before and IPv4Address._ip_int_from_string.cache_info().hits
"""


def test_remembered_addresses_and_errors_are_the_standard_librarys():
    subprocess.run([sys.executable, "-c", COMPARE, interpreter.__file__], check=True)
