- {item_type: SERVICES, service_list: [name: TCP]}
- {item_type: PORTS, ports_list: [port: 80]}
- {item_type: NODE, name: PC, ip_address: 10.0.0.1, node_class: SERVICE, node_type: COMPUTER,
   services: [{name: TCP, port: 80}]}
- {item_type: NODE, name: WEB, ip_address: 10.0.0.2, node_class: SERVICE, node_type: SERVER,
   services: [{name: TCP, port: 80}]}
- {item_type: LINK, source: PC, destination: WEB, bandwidth: 1e9}
- {item_type: RED_POL, start_step: 2, end_step: 2, targetNodeId: PC, initiator: DIRECT, type: SERVICE, protocol: TCP,
   state: COMPROMISED}
