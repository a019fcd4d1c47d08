"""The Red agents. Each draws one episode's schedule from a random generator."""

from collections.abc import Iterator
from random import Random

from ...common.errors import InputError
from . import codes, items
from .routes import Routes
from .scenario import MAX_ITEMS, Scenario, check_limit
from .schedule import DRAWN, Change, Draw, Flow, Schedule, port_code, read_schedule


class ScriptedRed:
    """The lay-down's RED_IER and RED_POL items as they stand, then each campaign from a random source and start.

    Attributes:
        max_flows: The most flows that an episode can have; `max_changes` likewise.
    """

    def __init__(self, scenario: Scenario, routes: Routes) -> None:
        self._fixed = read_schedule(scenario, routes, [*scenario.all(items.RedIer), *scenario.all(items.RedPol)])
        campaigns = scenario.all(items.RedCampaign)
        check_limit(sum(len(campaign.moves) for campaign in campaigns), MAX_ITEMS, "campaign moves", scenario.source)
        self._campaigns = [_read_campaign(scenario, routes, campaign) for campaign in campaigns]
        schedules = [self._fixed, *(moves for _, _, moves in self._campaigns)]
        self.max_flows = sum(len(schedule.flows) for schedule in schedules)
        self.max_changes = sum(len(schedule.changes) for schedule in schedules)

    def draw(self, random: Random) -> Schedule:
        schedule = Schedule(list(self._fixed.flows), list(self._fixed.changes))
        for draws, starts, moves in self._campaigns:
            attack = _placed(moves, random.choice(draws), random.choice(starts))
            schedule.flows += attack.flows
            schedule.changes += attack.changes
        return schedule

    def attacks(self) -> Iterator[Schedule]:
        """The fixed items, then each campaign from each of its sources, at its earliest."""
        yield self._fixed
        for draws, starts, moves in self._campaigns:
            yield from (_placed(moves, draw, starts[0]) for draw in draws)


class RandomRed:
    """PrimAITE's `random_red_agent`: it holds some computers, and from each floods and overwhelms one node.

    The draws come in PrimAITE's order, so a seed gives the attack that `random.seed` gives there.
    """

    def __init__(self, scenario: Scenario, routes: Routes, green: Schedule) -> None:
        where = f"{scenario.source}: random_red_agent"
        self._steps = scenario.settings.episode_steps
        self._bandwidths = [link.bandwidth for link in scenario.links]
        self._computers = [position for position, node in enumerate(scenario.nodes) if node.node_type == "COMPUTER"]
        servers = [position for position, node in enumerate(scenario.nodes) if node.node_type == "SERVER"]
        if not self._computers or not self._bandwidths:
            raise InputError(f"{where} needs at least one link and one node of type COMPUTER.")
        if self._steps // 2 + 3 > int(self._steps * 0.8):
            raise InputError(f"{where} has no time to attack in episodes of {self._steps} steps.")

        self._services: dict[int, list[tuple[int, int]]] = {}
        self._targets: dict[int, list[int]] = {}
        for computer in self._computers:
            node = scenario.nodes[computer]
            self._services[computer] = [
                (scenario.service_index.find(service.name, node.where), port_code(scenario, service.port))
                for service in node.hosted
            ]
            self._targets[computer] = [flow.destination for flow in green.flows if flow.source == computer] or servers
            if not self._services[computer] or not self._targets[computer]:
                raise InputError(f"{where} needs {node.name!r} to have a service, and green traffic or a SERVER.")
            for target in self._targets[computer]:
                routes.require(computer, target, where)
        self.max_flows, self.max_changes = len(self._computers), 2 * len(self._computers)

    def draw(self, random: Random) -> Schedule:
        schedule, end = Schedule(), self._steps
        victims = random.sample(self._computers, random.randint(1, len(self._computers)))
        origin = random.choice(victims)
        for victim in victims:
            start = random.randint(2, end // 2 + 1)
            service, port = random.choice(self._services[victim])
            random.choice(self._services[origin])  # PrimAITE draws this too, to no effect
            flood_start = random.randint(start + 2, int(end * 0.8))
            load = random.uniform(0.4, 0.8) * random.choice(self._bandwidths)
            target = random.choice(self._targets[victim])
            schedule.flows.append(Flow(flood_start, end, victim, target, service, port, load))
            schedule.changes.append(Change(start, end, victim, codes.SERVICE + service, codes.COMPROMISED))
            schedule.changes.append(Change(flood_start, end, target, codes.SERVICE + service, codes.OVERWHELMED))
        return schedule

    def attacks(self) -> Iterator[Schedule]:
        """None that a firewall could stop: the target is overwhelmed whether or not the flood arrives."""
        return iter(())


def _read_campaign(scenario: Scenario, routes: Routes, item: items.RedCampaign) -> tuple[list[Draw], range, Schedule]:
    """A campaign's possible nodes, its possible starts, and its moves."""
    if item.earliest_start > item.latest_start:
        raise InputError(f"{item.where}: earliest_start is after latest_start.")
    if item.targets and len(item.targets) != len(item.sources):
        raise InputError(f"{item.where}: targets needs one node for each of the {len(item.sources)} sources.")
    columns = [item.sources, item.targets] if item.targets else [item.sources]
    rows = zip(*([scenario.node_index.find(name, item.where) for name in names] for names in columns), strict=True)
    draws = [dict(zip(DRAWN.values(), nodes, strict=False)) for nodes in dict.fromkeys(rows)]
    moves = []
    for number, entry in enumerate(item.moves, 1):
        where = f"{item.where}: move {number}"
        kind, fields = items.split_entry(entry, where)
        if kind not in ("RED_IER", "RED_POL"):
            raise InputError(f"{where}: a move is a RED_IER or a RED_POL, not {kind!r:.60}.")
        moves.append(items.parse_item(kind, fields, where))
    return draws, range(item.earliest_start, item.latest_start + 1), read_schedule(scenario, routes, moves, draws)


def _placed(moves: Schedule, draw: Draw, start: int) -> Schedule:
    """A campaign's moves, once it has its nodes and its start."""

    def fields(move: Flow | Change, *nodes: str) -> dict[str, int]:
        drawn = {name: draw[code] for name in nodes if (code := getattr(move, name)) in draw}
        return drawn | {"start": start + move.start, "end": start + move.end}

    return Schedule(
        [flow._replace(**fields(flow, "source", "destination")) for flow in moves.flows],
        [change._replace(**fields(change, "node", "cause_node")) for change in moves.changes],
    )
