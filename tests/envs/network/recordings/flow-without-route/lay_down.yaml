- item_type: PORTS
  ports_list:
  - {port: '80'}
  - {port: '1433'}
- item_type: SERVICES
  service_list:
  - {name: TCP}
- {item_type: NODE, node_id: '4', name: DRAFT, node_class: ACTIVE, node_type: SWITCH, priority: P3, hardware_state: SHUTTING_DOWN, ip_address: 10.9.9.9, software_state: GOOD, file_system_state: GOOD}
- {item_type: NODE, node_id: '4', name: N4, node_class: ACTIVE, node_type: SWITCH, priority: P3, hardware_state: SHUTTING_DOWN, ip_address: 10.0.0.4, software_state: GOOD, file_system_state: GOOD, comment: rack
    4}
- {item_type: NODE, node_id: '5', name: N5, node_class: ACTIVE, node_type: SWITCH, priority: P3, hardware_state: 'ON', ip_address: 10.0.0.5, software_state: GOOD, file_system_state: GOOD}
- {item_type: NODE, node_id: '6', name: N6, node_class: PASSIVE, node_type: ACTUATOR, priority: P3, hardware_state: 'ON'}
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
  - {name: TCP, port: '80', state: GOOD}
  - {name: SQL, port: '1433', state: GOOD}
- item_type: NODE
  node_id: '8'
  name: N8
  node_class: SERVICE
  node_type: COMPUTER
  priority: P3
  hardware_state: SHUTTING_DOWN
  ip_address: 10.0.0.8
  software_state: GOOD
  file_system_state: GOOD
  services:
  - {name: TCP, port: '80', state: GOOD}
  - {name: SQL, port: '1433', state: GOOD}
- {item_type: NODE, node_id: '9', name: N9, node_class: ACTIVE, node_type: SWITCH, priority: P3, hardware_state: 'ON', ip_address: 10.0.0.9, software_state: GOOD, file_system_state: REPAIRING}
- {item_type: NODE, node_id: '10', name: N10, node_class: ACTIVE, node_type: SWITCH, priority: P3, hardware_state: RESETTING, ip_address: 10.0.0.1, software_state: GOOD, file_system_state: GOOD}
- {item_type: LINK, name: L0, bandwidth: 600, source: '9', destination: '4', id: '20'}
- {item_type: LINK, name: L1, bandwidth: 600, source: '7', destination: '5', id: '21'}
- {item_type: LINK, name: L2, bandwidth: 3000, source: '5', destination: '4', id: '22'}
- {item_type: LINK, name: L9, bandwidth: 900, source: '9', destination: '7', id: '23'}
- {item_type: LINK, name: L6, bandwidth: 900, source: '5', destination: '4', id: '24'}
- {item_type: LINK, name: L5, bandwidth: 600, source: '10', destination: '8', id: '25'}
- {item_type: LINK, name: L9, bandwidth: 600, source: '6', destination: '5', id: '26'}
- {item_type: LINK, name: L0, bandwidth: 600, source: '8', destination: '5', id: '27'}
- {item_type: LINK, name: L0, bandwidth: 3000, source: '10', destination: '8', id: '28'}
- {item_type: LINK, name: L9, bandwidth: 600, source: '5', destination: '7', id: '29'}
- {item_type: GREEN_IER, start_step: 0, end_step: 34, protocol: SQL, source: '10', destination: '4', port: '1433', load: 300, mission_criticality: 0, id: '32'}
- {item_type: GREEN_IER, start_step: 6, end_step: 37, protocol: TCP, source: '4', destination: '4', port: '80', load: 300, mission_criticality: 3, id: '31'}
- {item_type: GREEN_IER, start_step: 8, end_step: 20, protocol: SQL, source: '7', destination: '5', port: '1433', load: 100, mission_criticality: 0, id: '32'}
- {item_type: GREEN_POL, start_step: 10, end_step: 14, protocol: TCP, type: SERVICE, state: COMPROMISED, nodeId: '4', id: '33'}
- {item_type: GREEN_POL, start_step: 10, end_step: 10, protocol: SQL, type: FILE, state: DESTROYED, nodeId: '9', id: '34'}
- {item_type: GREEN_POL, start_step: 10, end_step: 14, protocol: SQL, type: FILE, state: GOOD, nodeId: '9', id: '33'}
- {item_type: GREEN_POL, start_step: 34, end_step: 36, protocol: SQL, type: OS, state: OVERWHELMED, nodeId: '6', id: '36'}
- {item_type: RED_POL, start_step: 6, end_step: 6, protocol: TCP, type: SERVICE, state: COMPROMISED, targetNodeId: '8', initiator: SERVICE, sourceNodeId: '7', sourceNodeService: TCP, sourceNodeServiceState: GOOD,
  id: '37'}
- {item_type: RED_POL, start_step: 21, end_step: 25, protocol: TCP, type: OPERATING, state: 'OFF', targetNodeId: '8', initiator: SERVICE, sourceNodeId: '8', sourceNodeService: TCP, sourceNodeServiceState: COMPROMISED,
  id: '38'}
- {item_type: RED_POL, start_step: 0, end_step: 2, protocol: SQL, type: SERVICE, state: GOOD, targetNodeId: '10', initiator: DIRECT, sourceNodeId: '8', sourceNodeService: SQL, sourceNodeServiceState: GOOD,
  id: '39'}
- {item_type: RED_POL, start_step: 11, end_step: 14, protocol: SQL, type: OPERATING, state: 'ON', targetNodeId: '7', initiator: SERVICE, sourceNodeId: '8', sourceNodeService: SQL, sourceNodeServiceState: COMPROMISED,
  id: '40'}
- {item_type: RED_POL, start_step: 35, end_step: 36, protocol: SQL, type: SERVICE, state: COMPROMISED, targetNodeId: '4', initiator: DIRECT, sourceNodeId: '7', sourceNodeService: SQL, sourceNodeServiceState: PATCHING,
  id: '41'}
- {item_type: RED_POL, start_step: 1, end_step: 4, protocol: SQL, type: FILE, state: DESTROYED, targetNodeId: '9', initiator: SERVICE, sourceNodeId: '8', sourceNodeService: SQL, sourceNodeServiceState: PATCHING,
  id: '42'}
- {item_type: ACL_RULE, permission: DENY, position: 5, source: 10.0.0.4, destination: 10.0.0.1, protocol: ANY, port: '80', id: '43'}
- {item_type: RED_IER, start_step: 99, end_step: 99, protocol: SQL, source: '77', destination: '4', port: '1433', load: 300, mission_criticality: 0, id: '900'}
- {item_type: NODE, node_id: '11', name: ISLAND, node_class: ACTIVE, node_type: SWITCH, priority: P3, hardware_state: SHUTTING_DOWN, ip_address: 10.0.0.4, software_state: GOOD, file_system_state: GOOD,
  comment: rack 4}
- {item_type: GREEN_IER, start_step: 0, end_step: 34, protocol: SQL, source: '11', destination: '4', port: '1433', load: 300, mission_criticality: 0, id: '901'}
- {item_type: NOTE, text: draft}
