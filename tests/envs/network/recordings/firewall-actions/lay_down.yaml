- item_type: PORTS
  ports_list:
  - {port: '80'}
  - {port: '1433'}
- item_type: SERVICES
  service_list:
  - {name: TCP}
  - {name: SQL}
- {item_type: NODE, node_id: '5', name: N5, node_class: ACTIVE, node_type: ACTUATOR, priority: P3, hardware_state: 'ON', ip_address: 10.0.0.5, software_state: GOOD, file_system_state: GOOD}
- item_type: NODE
  node_id: '4'
  name: N4
  node_class: SERVICE
  node_type: COMPUTER
  priority: P3
  hardware_state: 'ON'
  ip_address: 10.0.0.4
  software_state: GOOD
  file_system_state: GOOD
  services:
  - {name: TCP, port: '80', state: OVERWHELMED}
  - {name: SQL, port: '1433', state: GOOD}
- item_type: NODE
  node_id: '3'
  name: N3
  node_class: SERVICE
  node_type: SERVER
  priority: P3
  hardware_state: 'ON'
  ip_address: 10.0.0.3
  software_state: GOOD
  file_system_state: CORRUPT
  services:
  - {name: TCP, port: '80', state: GOOD}
  - {name: SQL, port: '1433', state: GOOD}
- item_type: NODE
  node_id: '2'
  name: N2
  node_class: SERVICE
  node_type: COMPUTER
  priority: P3
  hardware_state: 'ON'
  ip_address: 10.0.0.2
  software_state: GOOD
  file_system_state: GOOD
  services:
  - {name: TCP, port: '80', state: GOOD}
  - {name: SQL, port: '1433', state: GOOD}
- {item_type: NODE, node_id: '1', name: N1, node_class: ACTIVE, node_type: SWITCH, priority: P3, hardware_state: 'ON', ip_address: 10.0.0.1, software_state: GOOD, file_system_state: GOOD}
- {item_type: LINK, name: L0, bandwidth: 900, source: '1', destination: '3', id: '20'}
- {item_type: LINK, name: L1, bandwidth: 900, source: '1', destination: '2', id: '21'}
- {item_type: LINK, name: L2, bandwidth: 900, source: '4', destination: '5', id: '22'}
- {item_type: LINK, name: L3, bandwidth: 900, source: '5', destination: '4', id: '23'}
- {item_type: LINK, name: L4, bandwidth: 900, source: '4', destination: '1', id: '24'}
- {item_type: LINK, name: L5, bandwidth: 900, source: '5', destination: '1', id: '25'}
- {item_type: LINK, name: L6, bandwidth: 900, source: '3', destination: '4', id: '26'}
- {item_type: LINK, name: L7, bandwidth: 3000, source: '2', destination: '5', id: '27'}
- {item_type: GREEN_IER, start_step: 7, end_step: 31, protocol: SQL, source: '1', destination: '5', port: '1433', load: 300, mission_criticality: 3, id: '28'}
- {item_type: GREEN_IER, start_step: 5, end_step: 56, protocol: TCP, source: '1', destination: '1', port: '80', load: 200, mission_criticality: 4, id: '29'}
- {item_type: GREEN_IER, start_step: 0, end_step: 11, protocol: SQL, source: '1', destination: '5', port: '1433', load: 300, mission_criticality: 4, id: '30'}
- {item_type: GREEN_IER, start_step: 0, end_step: 3, protocol: TCP, source: '5', destination: '3', port: '80', load: 200, mission_criticality: 4, id: '31'}
- {item_type: GREEN_IER, start_step: 5, end_step: 10, protocol: TCP, source: '2', destination: '1', port: '80', load: 200, mission_criticality: 4, id: '32'}
- {item_type: GREEN_POL, start_step: 17, end_step: 17, protocol: TCP, type: OS, state: PATCHING, nodeId: '1', id: '33'}
- {item_type: GREEN_POL, start_step: 4, end_step: 4, protocol: TCP, type: OS, state: COMPROMISED, nodeId: '4', id: '34'}
- {item_type: RED_IER, start_step: 4, end_step: 8, protocol: TCP, source: '5', destination: '3', port: '80', load: 100, mission_criticality: 3, id: '35'}
- {item_type: RED_POL, type: SERVICE, state: COMPROMISED, protocol: TCP, start_step: 4, end_step: 4, targetNodeId: '5', initiator: DIRECT, sourceNodeId: '2', sourceNodeService: TCP, sourceNodeServiceState: PATCHING,
  id: '36'}
- {item_type: RED_POL, start_step: 18, end_step: 40, protocol: SQL, type: SERVICE, state: GOOD, targetNodeId: '3', initiator: IER, sourceNodeId: '4', sourceNodeService: SQL, sourceNodeServiceState: PATCHING,
  id: '37'}
- {item_type: RED_POL, start_step: 2, end_step: 6, protocol: SQL, type: FILE, state: GOOD, targetNodeId: '3', initiator: DIRECT, sourceNodeId: '2', sourceNodeService: SQL, sourceNodeServiceState: COMPROMISED,
  id: '38'}
- {item_type: RED_POL, start_step: 21, end_step: 24, protocol: TCP, type: OS, state: PATCHING, targetNodeId: '2', initiator: SERVICE, sourceNodeId: '3', sourceNodeService: TCP, sourceNodeServiceState: COMPROMISED,
  id: '39'}
- {item_type: RED_POL, start_step: 19, end_step: 22, protocol: SQL, type: OPERATING, state: RESETTING, targetNodeId: '4', initiator: SERVICE, sourceNodeId: '3', sourceNodeService: SQL, sourceNodeServiceState: GOOD,
  id: '40'}
- {item_type: RED_POL, start_step: 3, end_step: 3, protocol: TCP, type: OS, state: OVERWHELMED, targetNodeId: '1', initiator: DIRECT, sourceNodeId: '4', sourceNodeService: TCP, sourceNodeServiceState: GOOD,
  id: '41'}
- {item_type: RED_POL, start_step: 20, end_step: 22, protocol: TCP, type: OPERATING, state: 'ON', targetNodeId: '3', initiator: DIRECT, sourceNodeId: '4', sourceNodeService: TCP, sourceNodeServiceState: COMPROMISED,
  id: '42'}
- {item_type: RED_POL, start_step: 2, end_step: 2, protocol: SQL, type: SERVICE, state: GOOD, targetNodeId: '5', initiator: DIRECT, sourceNodeId: '4', sourceNodeService: SQL, sourceNodeServiceState: GOOD,
  id: '43'}
- {item_type: ACL_RULE, permission: ALLOW, position: 6, source: 10.0.0.2, destination: 10.0.0.4, protocol: SQL, port: '1433', id: '44'}
- {item_type: ACL_RULE, permission: ALLOW, position: 6, source: 10.0.0.1, destination: 10.0.0.4, protocol: SQL, port: ANY, id: '45'}
- {item_type: ACL_RULE, permission: ALLOW, position: 1, source: 10.0.0.4, destination: 10.0.0.1, protocol: SQL, port: '1433', id: '46'}
