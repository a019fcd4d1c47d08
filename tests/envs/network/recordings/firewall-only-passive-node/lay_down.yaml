- item_type: PORTS
  ports_list:
  - {port: '53'}
  - {port: '1433'}
  - {port: '80'}
- item_type: SERVICES
  service_list:
  - {name: UDP}
  - {name: SQL}
  - {name: TCP}
- {item_type: NODE, node_id: '1', name: N1, node_class: PASSIVE, node_type: ACTUATOR, priority: P3, hardware_state: 'OFF'}
- item_type: NODE
  node_id: '2'
  name: N2
  node_class: SERVICE
  node_type: SERVER
  priority: P3
  hardware_state: 'OFF'
  ip_address: 10.0.0.2
  software_state: GOOD
  file_system_state: GOOD
  services:
  - {name: UDP, port: '53', state: GOOD}
  - {name: SQL, port: '1433', state: GOOD}
  - {name: TCP, port: '80', state: GOOD}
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
  - {name: UDP, port: '53', state: GOOD}
  - {name: TCP, port: '80', state: GOOD}
- {item_type: NODE, node_id: '4', name: N4, node_class: ACTIVE, node_type: SWITCH, priority: P3, hardware_state: 'ON', ip_address: 10.0.0.4, software_state: GOOD, file_system_state: GOOD}
- item_type: NODE
  node_id: '5'
  name: N5
  node_class: SERVICE
  node_type: COMPUTER
  priority: P3
  hardware_state: 'ON'
  ip_address: 10.0.0.5
  software_state: GOOD
  file_system_state: GOOD
  services:
  - {name: UDP, port: '53', state: GOOD}
  - {name: SQL, port: '1433', state: GOOD}
  - {name: TCP, port: '80', state: COMPROMISED}
- item_type: NODE
  node_id: '6'
  name: N6
  node_class: SERVICE
  node_type: SERVER
  priority: P3
  hardware_state: 'ON'
  ip_address: 10.0.0.6
  software_state: GOOD
  file_system_state: GOOD
  services:
  - {name: UDP, port: '53', state: COMPROMISED}
  - {name: SQL, port: '1433', state: GOOD}
- {item_type: LINK, name: L0, bandwidth: 900, source: '6', destination: '3', id: '20'}
- {item_type: LINK, name: L1, bandwidth: 600, source: '4', destination: '3', id: '21'}
- {item_type: LINK, name: L2, bandwidth: 900, source: '2', destination: '3', id: '22'}
- {item_type: LINK, name: L3, bandwidth: 600, source: '3', destination: '2', id: '23'}
- {item_type: LINK, name: L4, bandwidth: 600, source: '6', destination: '5', id: '24'}
- {item_type: LINK, name: L5, bandwidth: 900, source: '5', destination: '3', id: '25'}
- {item_type: LINK, name: L6, bandwidth: 3000, source: '2', destination: '5', id: '26'}
- {item_type: LINK, name: L7, bandwidth: 3000, source: '1', destination: '5', id: '27'}
- {item_type: LINK, name: L8, bandwidth: 900, source: '2', destination: '3', id: '28'}
- {item_type: GREEN_IER, start_step: 5, end_step: 22, protocol: TCP, source: '6', destination: '2', port: '80', load: 300, mission_criticality: 5, id: '29'}
- {item_type: GREEN_IER, start_step: 5, end_step: 24, protocol: UDP, source: '2', destination: '3', port: '53', load: 300, mission_criticality: 3, id: '30'}
- {item_type: GREEN_IER, start_step: 2, end_step: 48, protocol: UDP, source: '2', destination: '6', port: '53', load: 600, mission_criticality: 3, id: '31'}
- {item_type: RED_IER, start_step: 9, end_step: 31, protocol: SQL, source: '4', destination: '6', port: '1433', load: 450.5, mission_criticality: 1, id: '32'}
- {item_type: RED_POL, type: SERVICE, state: COMPROMISED, protocol: SQL, start_step: 9, end_step: 9, targetNodeId: '4', initiator: DIRECT, sourceNodeId: '2', sourceNodeService: SQL, sourceNodeServiceState: COMPROMISED,
  id: '33'}
- {item_type: RED_POL, start_step: 31, end_step: 40, protocol: UDP, type: OPERATING, state: 'OFF', targetNodeId: '6', initiator: IER, sourceNodeId: '3', sourceNodeService: UDP, sourceNodeServiceState: COMPROMISED,
  id: '34'}
- {item_type: RED_POL, start_step: 6, end_step: 7, protocol: SQL, type: FILE, state: DESTROYED, targetNodeId: '2', initiator: DIRECT, sourceNodeId: '6', sourceNodeService: SQL, sourceNodeServiceState: PATCHING,
  id: '35'}
- {item_type: RED_POL, start_step: 29, end_step: 33, protocol: UDP, type: OS, state: OVERWHELMED, targetNodeId: '4', initiator: SERVICE, sourceNodeId: '6', sourceNodeService: UDP, sourceNodeServiceState: PATCHING,
  id: '36'}
- {item_type: RED_POL, start_step: 30, end_step: 33, protocol: UDP, type: SERVICE, state: GOOD, targetNodeId: '4', initiator: DIRECT, sourceNodeId: '6', sourceNodeService: UDP, sourceNodeServiceState: PATCHING,
  id: '37'}
- {item_type: RED_POL, start_step: 5, end_step: 8, protocol: SQL, type: OS, state: COMPROMISED, targetNodeId: '1', initiator: SERVICE, sourceNodeId: '2', sourceNodeService: SQL, sourceNodeServiceState: PATCHING,
  id: '38'}
- {item_type: RED_POL, start_step: 35, end_step: 37, protocol: SQL, type: SERVICE, state: COMPROMISED, targetNodeId: '6', initiator: SERVICE, sourceNodeId: '5', sourceNodeService: SQL, sourceNodeServiceState: COMPROMISED,
  id: '39'}
- {item_type: RED_POL, start_step: 37, end_step: 37, protocol: SQL, type: OS, state: COMPROMISED, targetNodeId: '3', initiator: SERVICE, sourceNodeId: '6', sourceNodeService: SQL, sourceNodeServiceState: PATCHING,
  id: '40'}
- {item_type: ACL_RULE, permission: DENY, position: 5, source: 10.0.0.3, destination: 10.0.0.6, protocol: SQL, port: '80', id: '41'}
- {item_type: ACL_RULE, permission: DENY, position: 2, source: 10.0.0.6, destination: 10.0.0.4, protocol: SQL, port: '1433', id: '42'}
- {item_type: ACL_RULE, permission: ALLOW, position: 2, source: 10.0.0.2, destination: 10.0.0.3, protocol: TCP, port: '1433', id: '43'}
- {item_type: ACL_RULE, permission: ALLOW, position: 6, source: 10.0.0.2, destination: 10.0.0.5, protocol: TCP, port: '1433', id: '44'}
