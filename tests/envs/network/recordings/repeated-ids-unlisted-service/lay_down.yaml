- {item_type: RED_IER, start_step: 99, end_step: 99, protocol: TCP, source: '77', destination: '1', port: '80', load: 100, mission_criticality: 3, id: '900'}
- item_type: PORTS
  ports_list:
  - {port: '80'}
- item_type: SERVICES
  service_list:
  - {name: TCP}
- {item_type: NODE, node_id: '1', name: DRAFT, node_class: ACTIVE, node_type: SWITCH, priority: P3, hardware_state: 'ON', ip_address: 10.9.9.9, software_state: GOOD, file_system_state: GOOD}
- item_type: NODE
  node_id: '3'
  name: N3
  node_class: SERVICE
  node_type: COMPUTER
  priority: P3
  hardware_state: 'ON'
  ip_address: 10.0.0.3
  software_state: GOOD
  file_system_state: RESTORING
  services:
  - {name: TCP, port: '80', state: GOOD}
- item_type: NODE
  node_id: '2'
  name: N2
  node_class: SERVICE
  node_type: SERVER
  priority: P3
  hardware_state: 'ON'
  ip_address: 10.0.0.2
  software_state: GOOD
  file_system_state: GOOD
  services:
  - {name: TCP, port: '80', state: GOOD}
- {item_type: NODE, node_id: '1', name: N1, node_class: ACTIVE, node_type: SWITCH, priority: P3, hardware_state: 'ON', ip_address: 10.0.0.1, software_state: GOOD, file_system_state: GOOD, comment: rack
    4}
- {item_type: LINK, name: L0, bandwidth: 900, source: '1', destination: '2', id: '20'}
- {item_type: LINK, name: L0, bandwidth: 900, source: '2', destination: '3', id: '21'}
- {item_type: LINK, name: L2, bandwidth: 3000, source: '2', destination: '1', id: '22'}
- {item_type: GREEN_IER, start_step: 2, end_step: 29, protocol: TCP, source: '2', destination: '1', port: '80', load: 100, mission_criticality: 3, id: '23'}
- {item_type: GREEN_IER, start_step: 4, end_step: 36, protocol: TCP, source: '1', destination: '2', port: '80', load: 450.5, mission_criticality: 5, id: '24'}
- {item_type: GREEN_IER, start_step: 2, end_step: 21, protocol: TCP, source: '2', destination: '1', port: '80', load: 100, mission_criticality: 2, id: '25'}
- {item_type: GREEN_IER, start_step: 9, end_step: 47, protocol: TCP, source: '1', destination: '1', port: '80', load: 450.5, mission_criticality: 0, id: '26'}
- {item_type: GREEN_IER, start_step: 1, end_step: 29, protocol: TCP, source: '3', destination: '2', port: '80', load: 450.5, mission_criticality: 0, id: '27'}
- {item_type: GREEN_IER, start_step: 3, end_step: 35, protocol: TCP, source: '2', destination: '3', port: '80', load: 100, mission_criticality: 3, id: '25'}
- {item_type: GREEN_IER, start_step: 3, end_step: 13, protocol: TCP, source: '1', destination: '2', port: '80', load: 300, mission_criticality: 1, id: '29'}
- {item_type: GREEN_POL, start_step: 12, end_step: 15, protocol: TCP, type: SERVICE, state: GOOD, nodeId: '1', id: '30'}
- {item_type: GREEN_POL, start_step: 12, end_step: 12, protocol: TCP, type: OS, state: PATCHING, nodeId: '2', id: '31'}
- {item_type: RED_POL, start_step: 37, end_step: 40, protocol: TCP, type: OS, state: GOOD, targetNodeId: '2', initiator: DIRECT, sourceNodeId: '2', sourceNodeService: TCP, sourceNodeServiceState: COMPROMISED,
  id: '32'}
- {item_type: RED_POL, start_step: 30, end_step: 30, protocol: TCP, type: FILE, state: GOOD, targetNodeId: '1', initiator: SERVICE, sourceNodeId: '3', sourceNodeService: TCP, sourceNodeServiceState: GOOD,
  id: '33'}
- {item_type: RED_POL, start_step: 32, end_step: 34, protocol: TCP, type: OS, state: COMPROMISED, targetNodeId: '3', initiator: DIRECT, sourceNodeId: '2', sourceNodeService: TCP, sourceNodeServiceState: COMPROMISED,
  id: '34'}
- {item_type: RED_POL, start_step: 11, end_step: 11, protocol: TCP, type: SERVICE, state: PATCHING, targetNodeId: '2', initiator: DIRECT, sourceNodeId: '3', sourceNodeService: TCP, sourceNodeServiceState: COMPROMISED,
  id: '32'}
- {item_type: RED_POL, start_step: 31, end_step: 31, protocol: TCP, type: SERVICE, state: GOOD, targetNodeId: '2', initiator: DIRECT, sourceNodeId: '2', sourceNodeService: TCP, sourceNodeServiceState: COMPROMISED,
  id: '36'}
- {item_type: RED_POL, start_step: 25, end_step: 27, protocol: TCP, type: OS, state: PATCHING, targetNodeId: '3', initiator: DIRECT, sourceNodeId: '2', sourceNodeService: TCP, sourceNodeServiceState: COMPROMISED,
  id: '33'}
- {item_type: NOTE, text: draft}
