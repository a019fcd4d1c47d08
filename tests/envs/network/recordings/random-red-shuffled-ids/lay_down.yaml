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
- {item_type: NODE, node_id: '7', name: N7, node_class: ACTIVE, node_type: SWITCH, priority: P3, hardware_state: 'ON', ip_address: 10.0.0.7, software_state: GOOD, file_system_state: GOOD}
- item_type: NODE
  node_id: '2'
  name: N2
  node_class: SERVICE
  node_type: LOP
  priority: P3
  hardware_state: 'ON'
  ip_address: 10.0.0.2
  software_state: PATCHING
  file_system_state: GOOD
  services:
  - {name: TCP, port: '80', state: COMPROMISED}
  - {name: UDP, port: '53', state: GOOD}
  - {name: SQL, port: '1433', state: GOOD}
- item_type: NODE
  node_id: '5'
  name: N5
  node_class: SERVICE
  node_type: LOP
  priority: P3
  hardware_state: 'ON'
  ip_address: 10.0.0.5
  software_state: GOOD
  file_system_state: GOOD
  services:
  - {name: TCP, port: '80', state: GOOD}
  - {name: UDP, port: '53', state: GOOD}
  - {name: SQL, port: '1433', state: GOOD}
- item_type: NODE
  node_id: '4'
  name: N4
  node_class: SERVICE
  node_type: COMPUTER
  priority: P3
  hardware_state: RESETTING
  ip_address: 10.0.0.4
  software_state: GOOD
  file_system_state: GOOD
  services:
  - {name: UDP, port: '53', state: GOOD}
  - {name: SQL, port: '1433', state: GOOD}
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
  - {name: TCP, port: '80', state: GOOD}
  - {name: SQL, port: '1433', state: PATCHING}
- item_type: NODE
  node_id: '3'
  name: N3
  node_class: SERVICE
  node_type: SERVER
  priority: P3
  hardware_state: 'ON'
  ip_address: 10.0.0.3
  software_state: GOOD
  file_system_state: GOOD
  services:
  - {name: UDP, port: '53', state: GOOD}
  - {name: SQL, port: '1433', state: GOOD}
- item_type: NODE
  node_id: '6'
  name: N6
  node_class: SERVICE
  node_type: SERVER
  priority: P3
  hardware_state: 'ON'
  ip_address: 10.0.0.6
  software_state: COMPROMISED
  file_system_state: GOOD
  services:
  - {name: TCP, port: '80', state: GOOD}
  - {name: UDP, port: '53', state: GOOD}
  - {name: SQL, port: '1433', state: GOOD}
- {item_type: LINK, name: L0, bandwidth: 600, source: '4', destination: '5', id: '20'}
- {item_type: LINK, name: L1, bandwidth: 600, source: '3', destination: '7', id: '21'}
- {item_type: LINK, name: L2, bandwidth: 900, source: '2', destination: '7', id: '22'}
- {item_type: LINK, name: L3, bandwidth: 3000, source: '4', destination: '2', id: '23'}
- {item_type: LINK, name: L4, bandwidth: 600, source: '5', destination: '2', id: '24'}
- {item_type: LINK, name: L5, bandwidth: 600, source: '4', destination: '1', id: '25'}
- {item_type: LINK, name: L6, bandwidth: 900, source: '1', destination: '4', id: '26'}
- {item_type: LINK, name: L7, bandwidth: 600, source: '3', destination: '4', id: '27'}
- {item_type: LINK, name: L8, bandwidth: 600, source: '6', destination: '2', id: '28'}
- {item_type: GREEN_IER, start_step: 9, end_step: 38, protocol: UDP, source: '2', destination: '4', port: '53', load: 450.5, mission_criticality: 4, id: '29'}
- {item_type: GREEN_IER, start_step: 7, end_step: 28, protocol: SQL, source: '5', destination: '6', port: '1433', load: 450.5, mission_criticality: 3, id: '30'}
- {item_type: GREEN_POL, start_step: 33, end_step: 34, protocol: SQL, type: SERVICE, state: PATCHING, nodeId: '5', id: '31'}
- {item_type: GREEN_POL, start_step: 2, end_step: 3, protocol: SQL, type: SERVICE, state: OVERWHELMED, nodeId: '7', id: '32'}
- {item_type: RED_POL, start_step: 15, end_step: 17, protocol: TCP, type: FILE, state: GOOD, targetNodeId: '1', initiator: DIRECT, sourceNodeId: '4', sourceNodeService: TCP, sourceNodeServiceState: GOOD,
  id: '33'}
- {item_type: RED_POL, start_step: 9, end_step: 11, protocol: SQL, type: FILE, state: REPAIRING, targetNodeId: '6', initiator: DIRECT, sourceNodeId: '4', sourceNodeService: SQL, sourceNodeServiceState: GOOD,
  id: '34'}
