- item_type: PORTS
  ports_list:
  - {port: '80'}
  - {port: '53'}
  - {port: '1433'}
- item_type: SERVICES
  service_list:
  - {name: TCP}
  - {name: UDP}
  - {name: SQL}
- item_type: NODE
  node_id: '1'
  name: N1
  node_class: SERVICE
  node_type: SERVER
  priority: P3
  hardware_state: 'ON'
  ip_address: 10.0.0.1
  software_state: GOOD
  file_system_state: GOOD
  services:
  - {name: TCP, port: '80', state: GOOD}
  - {name: UDP, port: '53', state: GOOD}
  - {name: SQL, port: '1433', state: GOOD}
- {item_type: NODE, node_id: '2', name: N2, node_class: ACTIVE, node_type: SWITCH, priority: P3, hardware_state: 'ON', ip_address: 10.0.0.2, software_state: GOOD, file_system_state: GOOD}
- item_type: NODE
  node_id: '3'
  name: N3
  node_class: SERVICE
  node_type: COMPUTER
  priority: P3
  hardware_state: 'ON'
  ip_address: 10.0.0.3
  software_state: GOOD
  file_system_state: GOOD
  services:
  - {name: TCP, port: '80', state: GOOD}
  - {name: UDP, port: '53', state: PATCHING}
  - {name: SQL, port: '1433', state: GOOD}
- {item_type: LINK, name: L0, bandwidth: 3000, source: '3', destination: '1', id: '20'}
- {item_type: LINK, name: L1, bandwidth: 900, source: '2', destination: '1', id: '21'}
- {item_type: GREEN_IER, start_step: 3, end_step: 35, protocol: SQL, source: '3', destination: '3', port: '1433', load: 600, mission_criticality: 0, id: '22'}
- {item_type: GREEN_IER, start_step: 10, end_step: 33, protocol: TCP, source: '3', destination: '2', port: '80', load: 300, mission_criticality: 2, id: '23'}
- {item_type: GREEN_IER, start_step: 9, end_step: 16, protocol: TCP, source: '3', destination: '3', port: '80', load: 600, mission_criticality: 1, id: '24'}
- {item_type: GREEN_IER, start_step: 1, end_step: 39, protocol: SQL, source: '2', destination: '2', port: '1433', load: 200, mission_criticality: 3, id: '25'}
- {item_type: GREEN_IER, start_step: 7, end_step: 21, protocol: TCP, source: '3', destination: '1', port: '80', load: 600, mission_criticality: 0, id: '26'}
- {item_type: GREEN_POL, start_step: 1, end_step: 3, protocol: SQL, type: OS, state: COMPROMISED, nodeId: '2', id: '27'}
- {item_type: RED_IER, start_step: 8, end_step: 32, protocol: UDP, source: '1', destination: '3', port: '53', load: 450.5, mission_criticality: 0, id: '28'}
- {item_type: RED_POL, type: SERVICE, state: COMPROMISED, protocol: UDP, start_step: 8, end_step: 8, targetNodeId: '1', initiator: DIRECT, sourceNodeId: '1', sourceNodeService: UDP, sourceNodeServiceState: PATCHING,
  id: '29'}
- {item_type: RED_POL, start_step: 25, end_step: 40, protocol: UDP, type: SERVICE, state: PATCHING, targetNodeId: '3', initiator: IER, sourceNodeId: '1', sourceNodeService: UDP, sourceNodeServiceState: COMPROMISED,
  id: '30'}
- {item_type: RED_IER, start_step: 10, end_step: 65, protocol: UDP, source: '2', destination: '2', port: '53', load: 100, mission_criticality: 4, id: '31'}
- {item_type: RED_POL, type: SERVICE, state: COMPROMISED, protocol: UDP, start_step: 10, end_step: 10, targetNodeId: '2', initiator: DIRECT, sourceNodeId: '3', sourceNodeService: UDP, sourceNodeServiceState: PATCHING,
  id: '32'}
- {item_type: RED_POL, start_step: 26, end_step: 40, protocol: TCP, type: SERVICE, state: COMPROMISED, targetNodeId: '2', initiator: IER, sourceNodeId: '3', sourceNodeService: TCP, sourceNodeServiceState: PATCHING,
  id: '33'}
- {item_type: RED_IER, start_step: 2, end_step: 3, protocol: TCP, source: '3', destination: '1', port: '80', load: 300, mission_criticality: 4, id: '34'}
- {item_type: RED_POL, type: SERVICE, state: COMPROMISED, protocol: TCP, start_step: 2, end_step: 2, targetNodeId: '3', initiator: DIRECT, sourceNodeId: '3', sourceNodeService: TCP, sourceNodeServiceState: GOOD,
  id: '35'}
- {item_type: RED_POL, start_step: 32, end_step: 40, protocol: UDP, type: SERVICE, state: COMPROMISED, targetNodeId: '1', initiator: IER, sourceNodeId: '3', sourceNodeService: UDP, sourceNodeServiceState: PATCHING,
  id: '36'}
- {item_type: RED_POL, start_step: 17, end_step: 21, protocol: UDP, type: FILE, state: REPAIRING, targetNodeId: '2', initiator: DIRECT, sourceNodeId: '3', sourceNodeService: UDP, sourceNodeServiceState: PATCHING,
  id: '37'}
- {item_type: RED_POL, start_step: 29, end_step: 31, protocol: UDP, type: SERVICE, state: PATCHING, targetNodeId: '3', initiator: SERVICE, sourceNodeId: '3', sourceNodeService: UDP, sourceNodeServiceState: PATCHING,
  id: '38'}
- {item_type: RED_POL, start_step: 31, end_step: 32, protocol: UDP, type: FILE, state: RESTORING, targetNodeId: '1', initiator: SERVICE, sourceNodeId: '1', sourceNodeService: UDP, sourceNodeServiceState: GOOD,
  id: '39'}
- {item_type: RED_POL, start_step: 36, end_step: 36, protocol: SQL, type: OPERATING, state: RESETTING, targetNodeId: '2', initiator: SERVICE, sourceNodeId: '1', sourceNodeService: SQL, sourceNodeServiceState: GOOD,
  id: '40'}
- {item_type: ACL_RULE, permission: DENY, position: 0, source: 10.0.0.3, destination: 10.0.0.3, protocol: ANY, port: '1433', id: '41'}
