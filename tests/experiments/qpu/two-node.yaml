# One PC is compromised early. Patching its service once, just after that, is the best defence.
- {item_type: SETTINGS, num_train_steps: 32, action_type: NODE, observation_space: {components: [name: NODE_STATUSES]}}
- {item_type: SERVICES, service_list: [name: TCP]}
- {item_type: PORTS, ports_list: [port: 80]}
- &host {item_type: NODE, name: PC, ip_address: 10.0.0.1, node_class: SERVICE, node_type: COMPUTER,
         services: [{name: TCP, port: 80}]}
- {<<: *host, name: SERVER, ip_address: 10.0.0.2, node_type: SERVER}
- {item_type: LINK, source: PC, destination: SERVER, bandwidth: 1e9}
- {item_type: RED_POL, start_step: 4, end_step: 4, targetNodeId: PC, initiator: DIRECT, type: SERVICE, protocol: TCP,
   state: COMPROMISED}
