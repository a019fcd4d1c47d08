- item_type: PORTS
  ports_list:
  - {port: '1433'}
- item_type: SERVICES
  service_list:
  - {name: SQL}
- item_type: NODE
  node_id: '1'
  name: N1
  node_class: SERVICE
  node_type: COMPUTER
  priority: P3
  hardware_state: 'ON'
  ip_address: 10.0.0.1
  software_state: GOOD
  file_system_state: GOOD
  services:
  - {name: SQL, port: '1433', state: GOOD}
- {item_type: NODE, node_id: '2', name: N2, node_class: ACTIVE, node_type: SWITCH, priority: P3, hardware_state: 'OFF', ip_address: 10.0.0.2, software_state: GOOD, file_system_state: GOOD}
- item_type: NODE
  node_id: '3'
  name: N3
  node_class: SERVICE
  node_type: SERVER
  priority: P3
  hardware_state: 'ON'
  ip_address: 10.0.0.3
  software_state: GOOD
  file_system_state: RESTORING
  services:
  - {name: SQL, port: '1433', state: GOOD}
- {item_type: LINK, name: L0, bandwidth: 600, source: '1', destination: '3', id: '20'}
- {item_type: LINK, name: L1, bandwidth: 3000, source: '3', destination: '2', id: '21'}
- {item_type: LINK, name: L2, bandwidth: 900, source: '2', destination: '1', id: '22'}
- {item_type: LINK, name: L3, bandwidth: 3000, source: '3', destination: '1', id: '23'}
- {item_type: LINK, name: L4, bandwidth: 3000, source: '1', destination: '3', id: '24'}
- {item_type: LINK, name: L5, bandwidth: 600, source: '2', destination: '1', id: '25'}
- {item_type: GREEN_IER, start_step: 5, end_step: 52, protocol: SQL, source: '3', destination: '2', port: '1433', load: 200, mission_criticality: 4, id: '26'}
- {item_type: GREEN_IER, start_step: 5, end_step: 24, protocol: SQL, source: '2', destination: '3', port: '1433', load: 600, mission_criticality: 4, id: '27'}
- {item_type: GREEN_IER, start_step: 6, end_step: 37, protocol: SQL, source: '2', destination: '2', port: '1433', load: 600, mission_criticality: 5, id: '28'}
- {item_type: GREEN_IER, start_step: 7, end_step: 34, protocol: SQL, source: '3', destination: '2', port: '1433', load: 200, mission_criticality: 2, id: '29'}
- {item_type: GREEN_IER, start_step: 0, end_step: 37, protocol: SQL, source: '2', destination: '1', port: '1433', load: 100, mission_criticality: 4, id: '30'}
- {item_type: GREEN_POL, start_step: 35, end_step: 36, protocol: SQL, type: SERVICE, state: COMPROMISED, nodeId: '3', id: '31'}
- {item_type: RED_IER, start_step: 10, end_step: 21, protocol: SQL, source: '2', destination: '2', port: '1433', load: 450.5, mission_criticality: 0, id: '32'}
- {item_type: RED_POL, type: SERVICE, state: COMPROMISED, protocol: SQL, start_step: 10, end_step: 10, targetNodeId: '2', initiator: DIRECT, sourceNodeId: '3', sourceNodeService: SQL, sourceNodeServiceState: GOOD,
  id: '33'}
- {item_type: RED_POL, start_step: 31, end_step: 40, protocol: SQL, type: SERVICE, state: OVERWHELMED, targetNodeId: '2', initiator: IER, sourceNodeId: '1', sourceNodeService: SQL, sourceNodeServiceState: COMPROMISED,
  id: '34'}
- {item_type: RED_POL, start_step: 8, end_step: 8, protocol: SQL, type: FILE, state: REPAIRING, targetNodeId: '3', initiator: DIRECT, sourceNodeId: '3', sourceNodeService: SQL, sourceNodeServiceState: PATCHING,
  id: '35'}
- {item_type: RED_POL, start_step: 24, end_step: 24, protocol: SQL, type: SERVICE, state: COMPROMISED, targetNodeId: '3', initiator: SERVICE, sourceNodeId: '1', sourceNodeService: SQL, sourceNodeServiceState: COMPROMISED,
  id: '36'}
- {item_type: RED_POL, start_step: 2, end_step: 3, protocol: SQL, type: OS, state: GOOD, targetNodeId: '2', initiator: SERVICE, sourceNodeId: '1', sourceNodeService: SQL, sourceNodeServiceState: PATCHING,
  id: '37'}
- {item_type: ACL_RULE, permission: ALLOW, position: 0, source: 10.0.0.3, destination: 10.0.0.1, protocol: SQL, port: '1433', id: '38'}
- {item_type: ACL_RULE, permission: ALLOW, position: 7, source: 10.0.0.3, destination: 10.0.0.1, protocol: ANY, port: '1433', id: '39'}
- {item_type: ACL_RULE, permission: DENY, position: 7, source: ANY, destination: 10.0.0.1, protocol: SQL, port: '1433', id: '40'}
