# Three outside clients use a web shop. Red twice takes over one of them and floods the web server.
- item_type: SETTINGS
  num_train_steps: 128
  implicit_acl_rule: DENY
  max_number_acl_rules: 10
  red_ier_running: -0.003
  observation_space:
    components: [name: NODE_STATUSES, name: LINK_TRAFFIC_LEVELS, name: RULES_IN_FORCE]

- {item_type: SERVICES, service_list: [name: HTTP, name: SQL]}
- {item_type: PORTS, ports_list: [port: 80, port: 5432]}

- &client {item_type: NODE, name: CLIENT_A, ip_address: 198.51.100.1, node_class: SERVICE, node_type: COMPUTER,
           managed: false, services: [&http {name: HTTP, port: 80}]}
- {<<: *client, name: CLIENT_B, ip_address: 198.51.100.2}
- {<<: *client, name: CLIENT_C, ip_address: 198.51.100.3}
- {item_type: NODE, name: GATEWAY, ip_address: 10.0.0.1, node_class: ACTIVE, node_type: SWITCH}
- &server {item_type: NODE, name: DATABASE, ip_address: 10.0.0.20, node_class: SERVICE, node_type: SERVER,
           services: [&sql {name: SQL, port: 5432}]}
- {<<: *server, name: WEB, ip_address: 10.0.0.10, services: [*http, *sql]}

- &link {item_type: LINK, source: CLIENT_A, destination: GATEWAY, bandwidth: 1e9}
- {<<: *link, source: CLIENT_B}
- {<<: *link, source: CLIENT_C}
- {<<: *link, source: WEB}
- {<<: *link, source: DATABASE}

- &allow {item_type: ACL_RULE, position: 7, permission: ALLOW, source: ANY, destination: WEB, protocol: HTTP, port: 80}
- {<<: *allow, position: 8, source: WEB, destination: DATABASE, protocol: SQL, port: 5432}

- &visit {item_type: GREEN_IER, start_step: 1, end_step: 1e9, source: CLIENT_A, destination: WEB, protocol: HTTP,
          port: 80, load: 1e7, mission_criticality: 2}
- {<<: *visit, source: CLIENT_B}
- {<<: *visit, source: CLIENT_C}
- {<<: *visit, source: WEB, destination: DATABASE, protocol: SQL, port: 5432, mission_criticality: 3}

- &flood
  item_type: RED_CAMPAIGN
  sources: &clients [CLIENT_A, CLIENT_B, CLIENT_C]
  earliest_start: 5
  latest_start: 30
  moves:
    - &hold {item_type: RED_POL, start_step: 0, end_step: 39, targetNodeId: SOURCE, initiator: DIRECT,
             type: SERVICE, protocol: HTTP, state: COMPROMISED}
    - {item_type: RED_IER, start_step: 1, end_step: 39, source: SOURCE, destination: WEB, protocol: HTTP, port: 80,
       load: 4.5e8}
    - {<<: *hold, start_step: 5, targetNodeId: WEB, initiator: IER, state: OVERWHELMED}
    - {<<: *hold, start_step: 40, end_step: 40, state: GOOD}
- {<<: *flood, earliest_start: 55, latest_start: 85}

# The positions keep the rules in one order, whatever order Blue adds them in: a client's DENY, its ALLOW, DENY ANY.
- {item_type: ACL_ACTIONS, position: 0, permissions: [DENY], sources: *clients, destinations: [WEB]}
- {item_type: ACL_ACTIONS, position: 3, permissions: [ALLOW], sources: *clients, destinations: [WEB]}
- {item_type: ACL_ACTIONS, position: 6, permissions: [DENY], sources: [ANY], destinations: [ANY]}
- {item_type: NODE_ACTIONS, nodes: [WEB, DATABASE], operations: [PATCH_SERVICE, RESET]}
