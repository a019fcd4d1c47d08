- item_type: PORTS
  ports_list:
  - {port: '1433'}
  - {port: '53'}
- item_type: SERVICES
  service_list:
  - {name: SQL}
  - {name: UDP}
- {item_type: NODE, node_id: '4', name: N4, node_class: ACTIVE, node_type: SWITCH, priority: P3, hardware_state: 'ON', ip_address: 10.0.0.4, software_state: GOOD, file_system_state: GOOD}
- item_type: NODE
  node_id: '5'
  name: N5
  node_class: SERVICE
  node_type: SERVER
  priority: P3
  hardware_state: 'ON'
  ip_address: 10.0.0.5
  software_state: GOOD
  file_system_state: GOOD
  services:
  - {name: SQL, port: '1433', state: GOOD}
  - {name: UDP, port: '53', state: GOOD}
- item_type: NODE
  node_id: '6'
  name: N6
  node_class: SERVICE
  node_type: COMPUTER
  priority: P3
  hardware_state: 'ON'
  ip_address: 10.0.0.6
  software_state: GOOD
  file_system_state: GOOD
  services:
  - {name: SQL, port: '1433', state: GOOD}
  - {name: UDP, port: '53', state: GOOD}
- item_type: NODE
  node_id: '7'
  name: N7
  node_class: SERVICE
  node_type: SERVER
  priority: P3
  hardware_state: 'ON'
  ip_address: 10.0.0.1
  software_state: GOOD
  file_system_state: GOOD
  services:
  - {name: SQL, port: '1433', state: GOOD}
  - {name: UDP, port: '53', state: GOOD}
- item_type: NODE
  node_id: '8'
  name: N8
  node_class: SERVICE
  node_type: LOP
  priority: P3
  hardware_state: 'ON'
  ip_address: 10.0.0.8
  software_state: GOOD
  file_system_state: GOOD
  services:
  - {name: UDP, port: '53', state: PATCHING}
- {item_type: NODE, node_id: '9', name: N9, node_class: ACTIVE, node_type: ACTUATOR, priority: P3, hardware_state: 'ON', ip_address: 10.0.0.9, software_state: GOOD, file_system_state: GOOD}
- {item_type: LINK, name: L0, bandwidth: 600, source: '6', destination: '4', id: '20'}
- {item_type: LINK, name: L1, bandwidth: 600, source: '4', destination: '6', id: '21'}
- {item_type: LINK, name: L2, bandwidth: 900, source: '7', destination: '6', id: '22'}
- {item_type: LINK, name: L3, bandwidth: 900, source: '9', destination: '6', id: '23'}
- {item_type: LINK, name: L4, bandwidth: 600, source: '6', destination: '4', id: '24'}
- {item_type: LINK, name: L5, bandwidth: 3000, source: '5', destination: '4', id: '25'}
- {item_type: LINK, name: L6, bandwidth: 3000, source: '8', destination: '5', id: '26'}
- {item_type: GREEN_IER, start_step: 7, end_step: 39, protocol: SQL, source: '9', destination: '5', port: '1433', load: 450.5, mission_criticality: 5, id: '27'}
- {item_type: GREEN_IER, start_step: 6, end_step: 13, protocol: UDP, source: '7', destination: '5', port: '53', load: 100, mission_criticality: 2, id: '28'}
- {item_type: GREEN_IER, start_step: 9, end_step: 28, protocol: SQL, source: '5', destination: '5', port: '1433', load: 450.5, mission_criticality: 4, id: '29'}
- {item_type: GREEN_POL, start_step: 6, end_step: 6, protocol: SQL, type: SERVICE, state: PATCHING, nodeId: '7', id: '30'}
- {item_type: GREEN_POL, start_step: 0, end_step: 4, protocol: UDP, type: SERVICE, state: COMPROMISED, nodeId: '7', id: '31'}
- {item_type: GREEN_POL, start_step: 4, end_step: 4, protocol: SQL, type: OPERATING, state: BOOTING, nodeId: '9', id: '32'}
- {item_type: GREEN_POL, start_step: 0, end_step: 4, protocol: UDP, type: OS, state: COMPROMISED, nodeId: '8', id: '33'}
- {item_type: GREEN_POL, start_step: 8, end_step: 12, protocol: UDP, type: FILE, state: RESTORING, nodeId: '5', id: '34'}
- {item_type: RED_IER, start_step: 2, end_step: 42, protocol: SQL, source: '6', destination: '5', port: '1433', load: 600, mission_criticality: 1, id: '35'}
- {item_type: RED_POL, type: SERVICE, state: COMPROMISED, protocol: SQL, start_step: 2, end_step: 2, targetNodeId: '6', initiator: DIRECT, sourceNodeId: '6', sourceNodeService: SQL, sourceNodeServiceState: GOOD,
  id: '36'}
- {item_type: RED_POL, start_step: 12, end_step: 40, protocol: UDP, type: SERVICE, state: GOOD, targetNodeId: '5', initiator: IER, sourceNodeId: '8', sourceNodeService: UDP, sourceNodeServiceState: GOOD,
  id: '37'}
- {item_type: RED_IER, start_step: 1, end_step: 7, protocol: SQL, source: '8', destination: '6', port: '1433', load: 200, mission_criticality: 5, id: '38'}
- {item_type: RED_POL, type: SERVICE, state: COMPROMISED, protocol: SQL, start_step: 1, end_step: 1, targetNodeId: '8', initiator: DIRECT, sourceNodeId: '8', sourceNodeService: SQL, sourceNodeServiceState: PATCHING,
  id: '39'}
- {item_type: RED_POL, start_step: 38, end_step: 40, protocol: UDP, type: FILE, state: RESTORING, targetNodeId: '6', initiator: IER, sourceNodeId: '6', sourceNodeService: UDP, sourceNodeServiceState: COMPROMISED,
  id: '40'}
- {item_type: RED_IER, start_step: 1, end_step: 9, protocol: SQL, source: '7', destination: '8', port: '1433', load: 600, mission_criticality: 4, id: '41'}
- {item_type: RED_POL, type: SERVICE, state: COMPROMISED, protocol: SQL, start_step: 1, end_step: 1, targetNodeId: '7', initiator: DIRECT, sourceNodeId: '5', sourceNodeService: SQL, sourceNodeServiceState: PATCHING,
  id: '42'}
- {item_type: RED_POL, start_step: 13, end_step: 40, protocol: SQL, type: OS, state: COMPROMISED, targetNodeId: '8', initiator: IER, sourceNodeId: '8', sourceNodeService: SQL, sourceNodeServiceState: PATCHING,
  id: '43'}
- {item_type: RED_POL, start_step: 2, end_step: 3, protocol: UDP, type: OPERATING, state: RESETTING, targetNodeId: '8', initiator: DIRECT, sourceNodeId: '5', sourceNodeService: UDP, sourceNodeServiceState: PATCHING,
  id: '44'}
- {item_type: ACL_RULE, permission: DENY, position: 5, source: 10.0.0.8, destination: 10.0.0.8, protocol: UDP, port: '53', id: '45'}
