# pyright: reportAttributeAccessIssue=false
"""Makes Python itself do less for PrimAITE 3 and 4. No result changes."""

from __future__ import annotations

import gc
from functools import lru_cache
from ipaddress import IPv4Address, IPv4Network
from typing import Any

_remembered = lru_cache(maxsize=2**14)


@lru_cache(maxsize=1)
def tune_interpreter() -> None:
    """Remembers addresses, which routers turn into text and back for every frame: a third of a large network's step."""
    gc.freeze()  # full collections need not visit everything that was imported
    to_text, build_network = _remembered(IPv4Address._string_from_ip_int), IPv4Network.__init__

    @_remembered
    def network_fields(address: str, strict: bool) -> dict[str, Any]:
        network = object.__new__(IPv4Network)
        build_network(network, address, strict)
        return vars(network)

    def copy_network(self: IPv4Network, address: Any, strict: bool = True) -> None:
        if isinstance(address, str):
            vars(self).update(network_fields(address, strict))
        else:
            build_network(self, address, strict)

    IPv4Address._ip_int_from_string = staticmethod(_remembered(IPv4Address._ip_int_from_string))
    IPv4Address.__str__ = lambda self: to_text(self._ip)
    IPv4Network.__init__ = copy_network
