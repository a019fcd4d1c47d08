"""A four-node network on which outcomes can be worked out, and a way to play it by name."""

import yaml


def _host(number, name, node_type):
    services = [{"name": "TCP", "port": "80"}, {"name": "UDP", "port": "53"}]
    node = {"item_type": "NODE", "name": name, "node_class": "SERVICE", "node_type": node_type}
    return node | {"ip_address": f"10.0.0.{number}", "services": services}


NETWORK = [
    {"item_type": "SERVICES", "service_list": [{"name": "TCP"}, {"name": "UDP"}]},
    {"item_type": "PORTS", "ports_list": [{"port": "80"}, {"port": "53"}]},
    _host(1, "PC1", "COMPUTER"),
    _host(2, "PC2", "COMPUTER"),
    _host(3, "SERVER", "SERVER"),
    {"item_type": "NODE", "name": "SWITCH", "node_class": "ACTIVE", "node_type": "SWITCH", "ip_address": "10.0.0.4"},
    *({"item_type": "LINK", "source": n, "destination": "SWITCH", "bandwidth": 1000} for n in ("PC1", "PC2", "SERVER")),
]


def lay_down(folder, *items, **settings):
    path = folder / "net.yaml"
    settings = {"item_type": "SETTINGS", "max_number_acl_rules": 5} | settings
    path.write_text(yaml.dump([*NETWORK, *items, settings], Dumper=yaml.CSafeDumper))
    return path


def rule(position, permission, **fields):
    anything = dict.fromkeys(["source", "destination", "protocol", "port"], "ANY")
    return {"item_type": "ACL_RULE", "position": position, "permission": permission} | anything | fields


def flow(item_type, source, **fields):
    item = {"item_type": item_type, "start_step": 1, "end_step": 256, "source": source, "destination": "SERVER"}
    return item | {"protocol": "TCP", "port": 80, "load": 100, "mission_criticality": 3} | fields


def red_change(step, node, **fields):
    item = {"item_type": "RED_POL", "start_step": step, "end_step": step, "targetNodeId": node, "initiator": "DIRECT"}
    return item | {"type": "SERVICE", "protocol": "TCP", "state": "COMPROMISED"} | fields


ALLOW_ALL = rule(0, "ALLOW")


class Game:
    def __init__(self, env, seed=0):
        self.env = env
        self.observation, _ = env.reset(seed=seed)

    def play(self, *actions):
        """The reward of each step."""
        rewards = []
        for action in actions:
            self.observation, reward, *_ = self.env.step(self.env.layout.action_names.index(action))
            rewards.append(reward)
        return rewards

    def wait(self, steps):
        return self.play(*["do nothing"] * steps)

    def sees(self, name):
        return self.observation.ravel()[self.env.layout.observation_names.index(name)]
