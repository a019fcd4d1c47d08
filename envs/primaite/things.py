"""The things in a PrimAITE 3 or 4 network, as its observations and its requests refer to them."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

ANY = ("ALL", "NONE", "0.0.0.0")  # how a rule leaves a field open


class Thing(NamedTuple):
    """A host, a link, or a part of a host.

    Attributes:
        kind: host, link, service, application, folder, file, interface or rule. Routers and firewalls are hosts.
        path: The host's or link's name, then the names that lead to the part.
    """

    kind: str
    path: tuple[str, ...]

    @classmethod
    def at(cls, kind: str, *path: Any) -> "Thing":
        return cls(kind, tuple(map(str, path)))

    @property
    def host(self) -> "Thing":
        return Thing("host", self.path[:1])

    @property
    def name(self) -> str:
        return "/".join(self.path)


class Request(NamedTuple):
    """What an action asks of the simulation, in words that are the same in every release and network.

    Attributes:
        addresses: By role, the addresses that it names.
    """

    operation: str
    thing: Thing | None = None
    addresses: tuple[tuple[str, str], ...] = ()


def observed_thing(where: Sequence[Any], keys: Sequence[str]) -> Thing | None:
    """What an observation at `where` is about. Padding is about nothing."""
    match where:
        case ["network", "links", link]:
            return Thing.at("link", link)
        case ["network", "nodes", host]:
            return Thing.at("host", host)
        case ["network", "nodes", host, "services" | "applications" as kinds, name]:
            return Thing.at(kinds[:-1], host, name)
        case ["network", "nodes", host, "file_system", "folders", folder]:
            return Thing.at("folder", host, folder)
        case ["network", "nodes", host, "file_system", "folders", folder, "files", file]:
            return Thing.at("file", host, folder, file)
        case ["network", "nodes", host, "NICs", number]:
            return Thing.at("interface", host, number)
        case ["network", "nodes", host, table, "acl"]:
            return Thing.at("rule", host, table, keys[0])
    return None


def read_request(request: Sequence[Any]) -> Request:
    """Reads a request such as `["network", "node", "web", "service", "web-server", "fix"]`."""
    match request:
        case ["network", "node", host, *rest]:
            return _read_node_request(host, rest)
    return Request(" ".join(map(_words, request)))


def software_type(name: str) -> str:
    """PrimAITE names software by its type, as `WebServer` before 4.0 and as `web-server` since."""
    return re.sub(r"[\W_]", "", name).lower()


def _read_node_request(host: str, request: Sequence[Any]) -> Request:
    def on(kind: str, verb: str, *path: Any) -> Request:
        return Request(f"{_words(verb)} {kind}", Thing.at(kind, host, *path))

    match request:
        case ["service" | "application" as kind, name, verb, *arguments]:
            addresses = [text for text in map(str, arguments) if re.fullmatch(r"\d+(\.\d+){3}", text)]
            return on(kind, verb, name)._replace(addresses=tuple(("destination", text) for text in addresses[:1]))
        case ["software_manager", "application", verb, name]:
            return on("application", verb, name)
        case ["os", verb]:
            return on("host", verb)
        case ["network_interface", number, verb]:
            return on("interface", verb, number)
        case (
            ["file_system", "folder", folder, "file", file, verb]
            | ["file_system", "create" | "delete" | "restore" as verb, "file", folder, file, *_]
            | ["file_system", "access" as verb, folder, file]
        ):
            return on("file", verb, folder, file)
        case ["file_system", "folder", folder, verb] | ["file_system", verb, "folder", folder]:
            return on("folder", verb, folder)
        case [*side, "acl", "remove_rule", position]:
            return on("rule", "remove", "_".join([*side, "acl"]), position)
        case [*side, "acl", "add_rule", permission, protocol, src, src_mask, src_port, dst, dst_mask, dst_port, slot]:
            scope = {
                f"for {str(protocol).lower()}": protocol,
                "from a range": src if _is_open(src) else src_mask,
                f"from port {src_port}": src_port,
                "to a range": dst if _is_open(dst) else dst_mask,
                f"to port {dst_port}": dst_port,
            }
            limits = [words for words, value in scope.items() if not _is_open(value)]
            ends = tuple((role, end) for role, end in (("source", src), ("destination", dst)) if not _is_open(end))
            thing = Thing.at("rule", host, "_".join([*side, "acl"]), slot)
            return Request(" ".join([f"add {permission} rule", *limits]), thing, ends)
    return on("host", " ".join(map(str, request)))


def _is_open(value: Any) -> bool:
    return str(value).upper() in ANY


def _words(name: Any) -> str:
    return re.sub("[-_]", " ", str(name))
