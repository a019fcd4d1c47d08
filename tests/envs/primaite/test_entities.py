"""Entities, from observation objects and requests of the shape that PrimAITE 3 and 4 have."""

from types import SimpleNamespace as Object

import pytest
from qblue.envs.primaite.entities import Entry, find_entities
from qblue.envs.primaite.things import Thing, read_request
from qblue.envs.primaite.worker.structure import describe_entries


def network(client, server, wall):
    """Two hosts and a firewall, under the given names, and a few values of their observations."""

    def at(*path):
        return ["network", "nodes", *path]

    file = Object(where=at(server, "file_system", "folders", "data", "files", "a.db"))
    table = Object(where=at(wall, "dmz_inbound_acl", "acl"), ip_to_id={"10.0.0.1": 2})
    hosts = [
        Object(
            where=at(client), nics=[Object(where=at(client, "NICs", n)) for n in (1, 2)], services=[Object(where=None)]
        ),
        Object(where=at(server), folders=[Object(where=file.where[:-2], files=[file])]),
    ]
    root = Object(components={"N": Object(hosts=hosts, firewalls=[Object(where=at(wall), dmz_inbound_acl=table)])})
    slot = ("N", "FIREWALL0", "ACL", "DMZ", "INBOUND", 3)
    entries = [
        (("N", "HOST0", "NICS", 1, "NMNE", "outbound"), 0),
        (("N", "HOST0", "NICS", 1, "NMNE", "outbound"), 2),
        (("N", "HOST0", "NICS", 2, "nic_status"), 2),
        (("N", "HOST0", "SERVICES", 1, "health_status"), 3),
        (("N", "HOST1", "FOLDERS", 1, "FILES", 1, "health_status"), 3),
        ((*slot, "permission"), 0),
        ((*slot, "source_ip_id"), 2),
    ]
    entries = [Entry(*entry) for entry in describe_entries(root, entries)]
    rule = "dmz inbound acl add_rule DENY ALL 10.0.0.1 NONE ALL 10.0.0.2 NONE ALL 3"
    requests = [["do-nothing"], ["network", "node", wall, *rule.split()]]
    requests.append(["network", "node", server, "service", "database-service", "fix"])
    nodes = {
        client: {"type": "Computer", "services": ["dns-client"], "addresses": {"1": "10.0.0.1"}},
        server: {"type": "Server", "services": ["DatabaseService"], "addresses": {"1": "10.0.0.2"}},
        wall: {"type": "Firewall", "services": [], "addresses": {}},
    }
    return entries, *find_entities(entries, requests, nodes)


def test_entries_are_named_after_the_scenario():
    assert [entry.name for entry in network("pc", "db", "fw")[0][3:]] == [
        "N/pc/SERVICES/unused 1/health_status=3",
        "N/db/FOLDERS/data/FILES/a.db/health_status=3",
        "N/fw/ACL/DMZ/INBOUND/3/permission=0",
        "N/fw/ACL/DMZ/INBOUND/3/source_ip_id=10.0.0.1",
    ]


def test_actions_name_entities_that_show_their_evidence():
    _, entities, operations, roles = network("pc", "db", "fw")

    def named(action):
        found = {role: entities[places[action]] for role, places in roles.items() if places[action] >= 0}
        return {role: (e.name, [sign[:2] for sign in e.signs], e.traits) for role, e in found.items()}

    database = ("db", [("file: corrupt", 4)], ["server", "has databaseservice"])
    assert operations == ["do nothing", "add DENY rule", "fix service"]
    assert named(0) == {}
    assert named(1) == {
        "rule": ("fw/dmz_inbound_acl/3", [("empty", 5)], ["dmz_inbound_acl"]),
        "host": ("fw", [], ["firewall", "unobserved"]),
        "source": ("pc", [("interface: outbound malicious events", 1), ("source of a rule", 6)], ["computer"]),
        "destination": database,
    }
    assert named(2) == {"target": ("db/database-service", [], ["databaseservice", "unobserved"]), "host": database}
    assert not {0, 2, 3} & {sign.entry for entity in entities for sign in entity.signs}  # quiet, absent, and padding


def test_names_decide_nothing():
    (_, first, *_), (_, second, *_) = network("pc", "db", "fw"), network("database_server", "acl", "client_1")
    assert [entity._replace(name="") for entity in first] == [entity._replace(name="") for entity in second]


@pytest.mark.parametrize(
    ("words", "operation", "path"),
    [
        ("os scan", "scan host", ""),
        ("scan", "scan host", ""),
        ("network_interface 2 disable", "disable interface", "2"),
        ("software_manager application uninstall nmap", "uninstall application", "nmap"),
        ("file_system folder d file f repair", "repair file", "d f"),
        ("file_system delete file d f", "delete file", "d f"),
        ("file_system create folder d", "create folder", "d"),
        ("acl remove_rule 4", "remove rule", "acl 4"),
        (
            "acl add_rule PERMIT TCP 1.1.1.1 0.0.0.255 ALL ALL 0.0.0.255 22 4",
            "add PERMIT rule for tcp from a range to port 22",
            "acl 4",
        ),
    ],
)
def test_requests_are_read(words, operation, path):
    request = read_request(["network", "node", "pc", *words.split()])
    assert request.operation == operation
    assert request.thing == Thing.at(operation.partition(" for")[0].split()[-1], "pc", *path.split())
