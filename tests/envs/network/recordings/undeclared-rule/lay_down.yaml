- item_type: PORTS
  ports_list:
  - {port: '53'}
  - {port: '1433'}
  - {port: '80'}
- item_type: SERVICES
  service_list:
  - {name: UDP}
  - {name: SQL}
- {item_type: NODE, node_id: '3', name: DRAFT, node_class: ACTIVE, node_type: SWITCH, priority: P3, hardware_state: 'ON', ip_address: 10.9.9.9, software_state: GOOD, file_system_state: GOOD}
- item_type: NODE
  node_id: '1'
  name: N1
  node_class: SERVICE
  node_type: SERVER
  priority: P3
  hardware_state: 'ON'
  ip_address: 10.0.0.1
  software_state: GOOD
  file_system_state: RESTORING
  services:
  - {name: UDP, port: '53', state: GOOD}
  - {name: SQL, port: '1433', state: GOOD}
- item_type: NODE
  node_id: '2'
  name: N2
  node_class: SERVICE
  node_type: SERVER
  priority: P3
  hardware_state: 'ON'
  ip_address: 10.0.0.1
  software_state: GOOD
  file_system_state: GOOD
  services:
  - {name: SQL, port: '1433', state: OVERWHELMED}
  - {name: TCP, port: '80', state: GOOD}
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
  - {name: TCP, port: '80', state: OVERWHELMED}
- {item_type: NODE, node_id: '3', name: N3, node_class: ACTIVE, node_type: SWITCH, priority: P3, hardware_state: 'ON', ip_address: 10.0.0.3, software_state: GOOD, file_system_state: GOOD, comment: rack
    4}
- {item_type: NODE, node_id: '4', name: N4, node_class: ACTIVE, node_type: ACTUATOR, priority: P3, hardware_state: 'ON', ip_address: 10.0.0.1, software_state: GOOD, file_system_state: GOOD}
- {item_type: LINK, name: L0, bandwidth: 900, source: '4', destination: '2', id: '20'}
- {item_type: LINK, name: L1, bandwidth: 3000, source: '5', destination: '1', id: '21'}
- {item_type: LINK, name: L2, bandwidth: 600, source: '1', destination: '5', id: '22'}
- {item_type: LINK, name: L8, bandwidth: 3000, source: '4', destination: '2', id: '23'}
- {item_type: LINK, name: L4, bandwidth: 600, source: '5', destination: '4', id: '24'}
- {item_type: LINK, name: L0, bandwidth: 900, source: '3', destination: '2', id: '25'}
- {item_type: LINK, name: L6, bandwidth: 900, source: '2', destination: '5', id: '26'}
- {item_type: LINK, name: L8, bandwidth: 600, source: '2', destination: '1', id: '27'}
- {item_type: LINK, name: L8, bandwidth: 3000, source: '5', destination: '4', id: '28'}
- {item_type: GREEN_IER, start_step: 7, end_step: 8, protocol: TCP, source: '4', destination: '4', port: '80', load: 200, mission_criticality: 3, id: '29'}
- {item_type: GREEN_IER, start_step: 7, end_step: 53, protocol: TCP, source: '3', destination: '2', port: '80', load: 200, mission_criticality: 2, id: '30'}
- {item_type: GREEN_IER, start_step: 2, end_step: 45, protocol: UDP, source: '2', destination: '1', port: '53', load: 600, mission_criticality: 2, id: '31'}
- {item_type: GREEN_IER, start_step: 5, end_step: 56, protocol: SQL, source: '1', destination: '2', port: '1433', load: 450.5, mission_criticality: 0, id: '33'}
- {item_type: GREEN_IER, start_step: 4, end_step: 57, protocol: SQL, source: '3', destination: '3', port: '1433', load: 100, mission_criticality: 4, id: '35'}
- {item_type: GREEN_IER, start_step: 1, end_step: 35, protocol: TCP, source: '2', destination: '2', port: '80', load: 600, mission_criticality: 2, id: '34'}
- {item_type: GREEN_IER, start_step: 9, end_step: 19, protocol: SQL, source: '1', destination: '3', port: '1433', load: 600, mission_criticality: 3, id: '34'}
- {item_type: GREEN_POL, start_step: 14, end_step: 18, protocol: SQL, type: FILE, state: RESTORING, nodeId: '3', id: '36'}
- {item_type: GREEN_POL, start_step: 29, end_step: 30, protocol: UDP, type: OPERATING, state: SHUTTING_DOWN, nodeId: '5', id: '37'}
- {item_type: GREEN_POL, start_step: 23, end_step: 27, protocol: UDP, type: OS, state: OVERWHELMED, nodeId: '1', id: '38'}
- {item_type: GREEN_POL, start_step: 37, end_step: 38, protocol: TCP, type: SERVICE, state: PATCHING, nodeId: '4', id: '36'}
- {item_type: GREEN_POL, start_step: 23, end_step: 24, protocol: UDP, type: SERVICE, state: COMPROMISED, nodeId: '3', id: '40'}
- {item_type: GREEN_POL, start_step: 28, end_step: 32, protocol: UDP, type: SERVICE, state: GOOD, nodeId: '4', id: '41'}
- {item_type: RED_POL, start_step: 35, end_step: 36, protocol: SQL, type: SERVICE, state: OVERWHELMED, targetNodeId: '3', initiator: DIRECT, sourceNodeId: '5', sourceNodeService: SQL, sourceNodeServiceState: COMPROMISED,
  id: '42'}
- {item_type: ACL_RULE, permission: DENY, position: 0, source: 203.0.113.9, destination: 10.0.0.1, protocol: UDP, port: '8080', id: '43'}
- {item_type: ACL_RULE, permission: DENY, position: 5, source: 10.0.0.1, destination: 10.0.0.1, protocol: ANY, port: '1433', id: '44'}
- {item_type: RED_IER, start_step: 99, end_step: 99, protocol: TCP, source: '77', destination: '4', port: '80', load: 200, mission_criticality: 3, id: '900'}
- {item_type: NOTE, text: draft}
