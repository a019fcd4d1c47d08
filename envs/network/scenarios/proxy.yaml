# Three branches reach a web server, each through its own proxy. Red twice takes over a branch's PC and steals data,
# too slowly to show on any link. The firewall sees only the proxies, so the PC shows the attack and its proxy stops it.
- item_type: SETTINGS
  num_train_steps: 128
  implicit_acl_rule: ALLOW
  max_number_acl_rules: 5
  red_ier_running: -0.01
  observation_space:
    components: [name: NODE_STATUSES, name: LINK_TRAFFIC_LEVELS, name: RULES_IN_FORCE]

- {item_type: SERVICES, service_list: [name: HTTP]}
- {item_type: PORTS, ports_list: [port: 80]}

- &pc {item_type: NODE, name: PC_A, ip_address: 192.168.1.2, node_class: SERVICE, node_type: COMPUTER,
       managed: false, services: [&http {name: HTTP, port: 80}]}
- {<<: *pc, name: PC_B, ip_address: 192.168.2.2}
- {<<: *pc, name: PC_C, ip_address: 192.168.3.2}
- &switch {item_type: NODE, name: GATEWAY, ip_address: 10.0.0.1, node_class: ACTIVE, node_type: SWITCH}
- &proxy {<<: *switch, name: PROXY_A, ip_address: 198.51.100.1, managed: false}
- {<<: *proxy, name: PROXY_B, ip_address: 198.51.100.2}
- {<<: *proxy, name: PROXY_C, ip_address: 198.51.100.3}
- {item_type: NODE, name: WEB, ip_address: 10.0.0.10, node_class: SERVICE, node_type: SERVER, services: [*http]}

- &link {item_type: LINK, source: WEB, destination: GATEWAY, bandwidth: 1e9}
- {<<: *link, source: PROXY_A}
- {<<: *link, source: PROXY_B}
- {<<: *link, source: PROXY_C}
- {<<: *link, source: PC_A, destination: PROXY_A}
- {<<: *link, source: PC_B, destination: PROXY_B}
- {<<: *link, source: PC_C, destination: PROXY_C}

- &request {item_type: GREEN_IER, start_step: 1, end_step: 1e9, source: PC_A, destination: PROXY_A, protocol: HTTP,
            port: 80, load: 1e7}
- {<<: *request, source: PC_B, destination: PROXY_B}
- {<<: *request, source: PC_C, destination: PROXY_C}
- &relay {<<: *request, source: PROXY_A, destination: WEB, mission_criticality: 2}
- {<<: *relay, source: PROXY_B}
- {<<: *relay, source: PROXY_C}

- &theft
  item_type: RED_CAMPAIGN
  sources: [PC_A, PC_B, PC_C]
  targets: &proxies [PROXY_A, PROXY_B, PROXY_C]
  earliest_start: 5
  latest_start: 30
  moves:
    - &hold {item_type: RED_POL, start_step: 0, end_step: 39, targetNodeId: SOURCE, initiator: DIRECT,
             type: SERVICE, protocol: HTTP, state: COMPROMISED}
    - {item_type: RED_IER, start_step: 1, end_step: 39, source: TARGET, destination: WEB, protocol: HTTP, port: 80,
       load: 1e6}
    - {<<: *hold, start_step: 40, end_step: 40, state: GOOD}
- {<<: *theft, earliest_start: 71, latest_start: 85}

- {item_type: ACL_ACTIONS, permissions: [DENY], sources: *proxies, destinations: [WEB]}
- {item_type: ACL_ACTIONS, permissions: [DENY], sources: [ANY], destinations: [ANY]}
- {item_type: NODE_ACTIONS, nodes: [WEB], operations: [PATCH_SERVICE, RESET]}
