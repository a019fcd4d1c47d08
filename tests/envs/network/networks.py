"""Random PrimAITE 2 scenarios that use every item type, with odd initial states, tight links and unusual settings."""

from random import Random

import yaml
from qblue.envs.network.settings import TrainingConfig

SOFTWARE = ["GOOD", "PATCHING", "COMPROMISED", "OVERWHELMED"]
STATES = {
    "OPERATING": ["ON", "OFF", "RESETTING", "SHUTTING_DOWN", "BOOTING"],
    "OS": SOFTWARE,
    "SERVICE": SOFTWARE,
    "FILE": ["GOOD", "CORRUPT", "DESTROYED", "REPAIRING", "RESTORING"],
}
COMPONENTS = ["NODE_LINK_TABLE", "NODE_STATUSES", "LINK_TRAFFIC_LEVELS", "ACCESS_CONTROL_LIST"]
STEPS = 40


def save(folder, lay_down, training):
    """Writes both files, and returns the keywords that `make` needs for them."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in (("lay_down", lay_down), ("training", training)):
        text = yaml.dump(content, Dumper=yaml.CSafeDumper, default_flow_style=None, sort_keys=False, width=200)
        (folder / f"{name}.yaml").write_text(text)
    return {"spec": folder / "lay_down.yaml", "training_config": folder / "training.yaml"}


def generate(seed):
    """A lay-down and its training settings, both within what PrimAITE 2.0.0 runs without crashing."""
    random = Random(seed)
    ports = dict(random.sample([("TCP", "80"), ("UDP", "53"), ("SQL", "1433")], random.randint(1, 3)))
    training = _training(Random(-seed - 1))
    spills = seed % 4 == 3 and len(training["observation_space"]["components"]) > 1
    nodes = _nodes(random, ports, first_id=4 if spills else 1)
    addressed = [node for node in nodes if node["node_class"] != "PASSIVE"]
    items = [
        {"item_type": "PORTS", "ports_list": [{"port": port} for port in ports.values()]},
        {"item_type": "SERVICES", "service_list": [{"name": name} for name in ports]},
        *nodes,
    ]
    numbered = [*_links(random, nodes, addressed), *_schedule(random, nodes, addressed, ports)]
    ends = ["ANY", *(node["ip_address"] for node in addressed)]
    for _ in range(random.randint(0, 5)):
        rule = {"permission": random.choice(["ALLOW", "DENY"]), "position": random.randrange(8)}
        rule |= {"source": random.choice(ends), "destination": random.choice(ends)}
        rule |= {"protocol": random.choice(["ANY", *ports]), "port": random.choice(["ANY", *ports.values()])}
        numbered.append({"item_type": "ACL_RULE", **rule})
    items += [{**item, "id": str(number)} for number, item in enumerate(numbered, 20)]
    return items, training


def generate_sloppy(seed):
    """As `generate`, with the faults that PrimAITE 2.0.0 passes over."""
    items, training = generate(seed)
    random, training = Random(seed), training | {"random_red_agent": False}

    def of(kind):
        return [item for item in items if item["item_type"] == kind]

    for kind in ("LINK", "GREEN_IER", "GREEN_POL", "RED_IER", "RED_POL"):
        key = "name" if kind == "LINK" else "id"
        for item in of(kind):
            if random.random() < 0.35:
                item[key] = random.choice(of(kind))[key]
    if len(services := of("SERVICES")[0]["service_list"]) > 1:
        unlisted = services.pop()["name"]
        items = [item for item in items if item["item_type"] != "ACL_RULE" or item["protocol"] != unlisted]
    if {"name": "ACCESS_CONTROL_LIST"} not in training["observation_space"]["components"]:
        for rule in of("ACL_RULE")[:1]:
            rule |= {"source": "203.0.113.9", "port": "8080"}
    switch = next(node for node in of("NODE") if node["node_class"] == "ACTIVE")
    items.insert(2, switch | {"name": "DRAFT", "ip_address": "10.9.9.9"})
    switch["comment"] = "rack 4"
    late = of("GREEN_IER")[0] | {"item_type": "RED_IER", "id": "900", "source": "77", "start_step": 99, "end_step": 99}
    items.insert(random.choice([0, len(items)]), late)
    if training["implicit_acl_rule"] == "DENY":
        island = switch | {"node_id": str(max(int(node["node_id"]) for node in of("NODE")) + 1), "name": "ISLAND"}
        items += [island, of("GREEN_IER")[0] | {"id": "901", "source": island["node_id"]}]
    return [*items, {"item_type": "NOTE", "text": "draft"}], training


def _nodes(random, ports, first_id):
    def state(kind):
        return random.choice(STATES[kind]) if random.random() < 0.15 else STATES[kind][0]

    kinds = [("SERVICE", "COMPUTER"), ("SERVICE", "SERVER"), ("ACTIVE", "SWITCH")]
    extras = [*kinds, ("SERVICE", "LOP"), ("ACTIVE", "ACTUATOR"), ("PASSIVE", "ACTUATOR"), ("SERVICE", "SWITCH")]
    kinds += random.choices(extras, k=random.randint(0, 5))
    random.shuffle(kinds)
    ids = list(range(first_id, first_id + len(kinds)))
    if random.random() < 0.3:
        random.shuffle(ids)
    nodes = []
    for number, (node_class, node_type) in zip(ids, kinds, strict=True):
        node = {"item_type": "NODE", "node_id": str(number), "name": f"N{number}", "node_class": node_class}
        node |= {"node_type": node_type, "priority": "P3", "hardware_state": state("OPERATING")}
        if node_class != "PASSIVE":
            node["ip_address"] = f"10.0.0.{number if random.random() < 0.9 else 1}"
            node |= {"software_state": state("OS"), "file_system_state": state("FILE")}
        if node_class == "SERVICE":
            names = [name for name in ports if random.random() < 0.85] or list(ports)
            node["services"] = [{"name": name, "port": ports[name], "state": state("SERVICE")} for name in names]
        nodes.append(node)
    return nodes


def _links(random, nodes, addressed):
    """A tree with a few more links, which makes routes of equal length. Passive nodes are leaves."""
    pairs = [(node, random.choice(addressed[:index])) for index, node in enumerate(addressed) if index]
    pairs += [random.sample(addressed, 2) for _ in range(random.randint(0, 5))]
    pairs += [(node, random.choice(addressed)) for node in nodes if node not in addressed]
    random.shuffle(pairs)
    for index, (one, other) in enumerate(pairs):
        link = {"item_type": "LINK", "name": f"L{index}", "bandwidth": random.choice([600, 900, 3000])}
        yield link | {"source": one["node_id"], "destination": other["node_id"]}


def _schedule(random, nodes, addressed, ports):
    hosts = [node for node in nodes if node["node_class"] == "SERVICE"]

    def pick(among):
        return random.choice(among)["node_id"]

    def timed(item_type, longest):
        start = random.randint(0, STEPS - longest // 2)
        times = {"start_step": start, "end_step": start + random.randint(0, longest)}
        return {"item_type": item_type, **times, "protocol": random.choice(list(ports))}

    def change(item_type):
        kind = random.choice([*STATES, "SERVICE"])
        return timed(item_type, 4) | {"type": kind, "state": random.choice(STATES[kind])}

    def flow(item_type, among):
        item = timed(item_type, 60) | {"source": pick(among), "destination": pick(among)}
        item |= {"port": ports[item["protocol"]], "load": random.choice([100, 200, 300, 450.5, 600])}
        return item | {"mission_criticality": random.randint(0, 5)}

    def red(item, target, initiator):
        item |= {"targetNodeId": target, "initiator": initiator, "sourceNodeId": pick(hosts)}
        return item | {"sourceNodeService": item["protocol"], "sourceNodeServiceState": random.choice(SOFTWARE[:3])}

    for _ in range(random.randint(2, 7)):
        yield flow("GREEN_IER", addressed)
    for _ in range(random.randint(0, 6)):
        yield change("GREEN_POL") | {"nodeId": pick(nodes)}
    for _ in range(random.randint(0, 3)):
        yield (attack := flow("RED_IER", nodes))
        foothold = {"item_type": "RED_POL", "type": "SERVICE", "state": "COMPROMISED", "protocol": attack["protocol"]}
        yield red(
            foothold | dict.fromkeys(["start_step", "end_step"], attack["start_step"]), attack["source"], "DIRECT"
        )
        yield red(change("RED_POL") | {"end_step": STEPS}, attack["destination"], "IER")
    for _ in range(random.randint(0, 6)):
        yield red(change("RED_POL"), pick(nodes), random.choice(["DIRECT", "SERVICE"]))


def _training(random):
    components = [{"name": name} for name in random.sample(COMPONENTS, random.choice([1, 2, 4, 4]))]
    for component in components:
        if component["name"] == "LINK_TRAFFIC_LEVELS":
            levels = random.choice([3, 5, 8, 12])
            component["options"] = {"combine_service_traffic": random.random() < 0.5, "quantisation_levels": levels}
    training = {
        "action_type": random.choice(["ANY", "ANY", "ANY", "NODE", "ACL"]),
        "observation_space": {"components": components},
        "num_train_steps": STEPS,
        "random_red_agent": random.random() < 0.3,
        "implicit_acl_rule": "ALLOW" if random.random() < 0.85 else "DENY",
        "max_number_acl_rules": random.randint(2, 7),
    }
    for name, field in TrainingConfig.model_fields.items():
        if field.annotation is float:
            training[name] = random.randint(-999, 999) / 1000
        elif name.endswith(("_duration", "_limit")):
            training[name] = random.randint(0, 6)
    return training
