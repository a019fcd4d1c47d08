# The six-node DDoS network of Dstl's PrimAITE 2.0.0, with that release's packaged settings.
- item_type: SETTINGS
  observation_space:
    components: [name: NODE_LINK_TABLE, name: NODE_STATUSES, name: LINK_TRAFFIC_LEVELS, name: ACCESS_CONTROL_LIST]

- {item_type: SERVICES, service_list: [name: TCP]}
- {item_type: PORTS, ports_list: [port: 80]}

- &host {item_type: NODE, name: PC1, ip_address: 192.168.1.2, node_class: SERVICE, node_type: COMPUTER,
         services: [{name: TCP, port: 80}]}
- {<<: *host, name: SERVER, ip_address: 192.168.1.3, node_type: SERVER}
- {<<: *host, name: PC2, ip_address: 192.168.1.4}
- &switch {item_type: NODE, name: SWITCH1, ip_address: 192.168.1.5, node_class: ACTIVE, node_type: SWITCH}
- {<<: *switch, name: SWITCH2, ip_address: 192.168.1.6}
- {<<: *switch, name: SWITCH3, ip_address: 192.168.1.7}

- &link {item_type: LINK, name: link1, source: PC1, destination: SWITCH1, bandwidth: 1e9}
- {<<: *link, name: link2, source: SWITCH1, destination: SERVER}
- {<<: *link, name: link3, source: SERVER, destination: SWITCH2}
- {<<: *link, name: link4, source: SERVER, destination: SWITCH3}
- {<<: *link, name: link5, source: SWITCH2, destination: PC2}
- {<<: *link, name: link6, source: SWITCH3, destination: PC2}

- {item_type: ACL_RULE, position: 0, permission: ALLOW, source: ANY, destination: ANY, protocol: ANY, port: ANY}

- {item_type: GREEN_IER, start_step: 1, end_step: 128, source: PC2, destination: SERVER, protocol: TCP, port: 80,
   load: 1e5, mission_criticality: 5}

- &compromise {item_type: RED_POL, start_step: 50, end_step: 50, targetNodeId: PC1, initiator: DIRECT,
               type: SERVICE, protocol: TCP, state: COMPROMISED}
- {item_type: RED_IER, start_step: 60, end_step: 100, source: PC1, destination: SERVER, protocol: TCP, port: 80,
   load: 1e6}
- {<<: *compromise, start_step: 80, end_step: 80, targetNodeId: SERVER, initiator: IER}
