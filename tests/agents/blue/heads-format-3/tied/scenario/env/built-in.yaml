- item_type: SETTINGS
  num_train_steps: 128
  implicit_acl_rule: DENY
  max_number_acl_rules: 10
  red_ier_running: -0.003
  observation_space:
    components:
    - {name: NODE_STATUSES}
    - {name: LINK_TRAFFIC_LEVELS}
    - {name: RULES_IN_FORCE}
- item_type: SERVICES
  service_list:
  - {name: HTTP}
  - {name: SQL}
- item_type: PORTS
  ports_list:
  - {port: 80}
  - {port: 5432}
- item_type: NODE
  name: CLIENT_A
  ip_address: 198.51.100.1
  node_class: SERVICE
  node_type: COMPUTER
  managed: false
  services: &id001
  - &id002 {name: HTTP, port: 80}
- item_type: NODE
  name: CLIENT_B
  ip_address: 198.51.100.2
  node_class: SERVICE
  node_type: COMPUTER
  managed: false
  services: *id001
- item_type: NODE
  name: CLIENT_C
  ip_address: 198.51.100.3
  node_class: SERVICE
  node_type: COMPUTER
  managed: false
  services: *id001
- {item_type: NODE, name: GATEWAY, ip_address: 10.0.0.1, node_class: ACTIVE, node_type: SWITCH}
- item_type: NODE
  name: DATABASE
  ip_address: 10.0.0.20
  node_class: SERVICE
  node_type: SERVER
  services:
  - &id003 {name: SQL, port: 5432}
- item_type: NODE
  name: WEB
  ip_address: 10.0.0.10
  node_class: SERVICE
  node_type: SERVER
  services:
  - *id002
  - *id003
- {item_type: LINK, source: CLIENT_A, destination: GATEWAY, bandwidth: 1000000000.0}
- {item_type: LINK, source: CLIENT_B, destination: GATEWAY, bandwidth: 1000000000.0}
- {item_type: LINK, source: CLIENT_C, destination: GATEWAY, bandwidth: 1000000000.0}
- {item_type: LINK, source: WEB, destination: GATEWAY, bandwidth: 1000000000.0}
- {item_type: LINK, source: DATABASE, destination: GATEWAY, bandwidth: 1000000000.0}
- {item_type: ACL_RULE, position: 7, permission: ALLOW, source: ANY, destination: WEB,
  protocol: HTTP, port: 80}
- {item_type: ACL_RULE, position: 8, permission: ALLOW, source: WEB, destination: DATABASE,
  protocol: SQL, port: 5432}
- {item_type: GREEN_IER, start_step: 1, end_step: 1000000000.0, source: CLIENT_A,
  destination: WEB, protocol: HTTP, port: 80, load: 10000000.0, mission_criticality: 2}
- {item_type: GREEN_IER, start_step: 1, end_step: 1000000000.0, source: CLIENT_B,
  destination: WEB, protocol: HTTP, port: 80, load: 10000000.0, mission_criticality: 2}
- {item_type: GREEN_IER, start_step: 1, end_step: 1000000000.0, source: CLIENT_C,
  destination: WEB, protocol: HTTP, port: 80, load: 10000000.0, mission_criticality: 2}
- {item_type: GREEN_IER, start_step: 1, end_step: 1000000000.0, source: WEB, destination: DATABASE,
  protocol: SQL, port: 5432, load: 10000000.0, mission_criticality: 3}
- item_type: RED_CAMPAIGN
  sources: &id004 [CLIENT_A, CLIENT_B, CLIENT_C]
  earliest_start: 5
  latest_start: 30
  moves: &id005
  - {item_type: RED_POL, start_step: 0, end_step: 39, targetNodeId: SOURCE, initiator: DIRECT,
    type: SERVICE, protocol: HTTP, state: COMPROMISED}
  - {item_type: RED_IER, start_step: 1, end_step: 39, source: SOURCE, destination: WEB,
    protocol: HTTP, port: 80, load: 450000000.0}
  - {item_type: RED_POL, start_step: 5, end_step: 39, targetNodeId: WEB, initiator: IER,
    type: SERVICE, protocol: HTTP, state: OVERWHELMED}
  - {item_type: RED_POL, start_step: 40, end_step: 40, targetNodeId: SOURCE, initiator: DIRECT,
    type: SERVICE, protocol: HTTP, state: GOOD}
- item_type: RED_CAMPAIGN
  sources: *id004
  earliest_start: 55
  latest_start: 85
  moves: *id005
- item_type: ACL_ACTIONS
  position: 0
  permissions: [DENY]
  sources: *id004
  destinations: [WEB]
- item_type: ACL_ACTIONS
  position: 3
  permissions: [ALLOW]
  sources: *id004
  destinations: [WEB]
- item_type: ACL_ACTIONS
  position: 6
  permissions: [DENY]
  sources: [ANY]
  destinations: [ANY]
- item_type: NODE_ACTIONS
  nodes: [WEB, DATABASE]
  operations: [PATCH_SERVICE, RESET]
