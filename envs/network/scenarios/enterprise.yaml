# An office with three departments, a DMZ, a server room and three outside partners. Red floods the DMZ from outside,
# and phishes its way from a workstation to the file server.
- item_type: SETTINGS
  num_train_steps: 256
  implicit_acl_rule: DENY
  max_number_acl_rules: 32
  red_ier_running: -0.003
  observation_space:
    components:
      - name: NODE_STATUSES
      - {name: LINK_TRAFFIC_LEVELS, options: {combine_service_traffic: true}}
      - name: RULES_IN_FORCE

- {item_type: SERVICES, service_list: [name: HTTP, name: SMTP, name: SMB, name: SQL]}
- {item_type: PORTS, ports_list: [port: 80, port: 25, port: 445, port: 5432]}

- &partner {item_type: NODE, name: PARTNER_A, ip_address: 198.51.100.1, node_class: SERVICE, node_type: COMPUTER,
            managed: false, services: [&http {name: HTTP, port: 80}, &smtp {name: SMTP, port: 25}]}
- {<<: *partner, name: PARTNER_B, ip_address: 198.51.100.2}
- {<<: *partner, name: PARTNER_C, ip_address: 198.51.100.3}

- &switch {item_type: NODE, name: EDGE, ip_address: 10.0.0.1, node_class: ACTIVE, node_type: SWITCH}
- {<<: *switch, name: CORE, ip_address: 10.0.0.2}
- {<<: *switch, name: DMZ, ip_address: 10.0.1.1}
- {<<: *switch, name: SERVER_ROOM, ip_address: 10.0.2.1}
- {<<: *switch, name: SALES, ip_address: 10.0.3.1}
- {<<: *switch, name: FINANCE, ip_address: 10.0.4.1}
- {<<: *switch, name: LAB, ip_address: 10.0.5.1}

- &server {item_type: NODE, name: MAIL, ip_address: 10.0.1.11, node_class: SERVICE, node_type: SERVER,
           services: [*smtp]}
- {<<: *server, name: WEB, ip_address: 10.0.1.10, services: [*http, &sql {name: SQL, port: 5432}]}
- {<<: *server, name: INTRANET, ip_address: 10.0.2.10, services: [*http, *sql]}
- {<<: *server, name: DATABASE, ip_address: 10.0.2.11, services: [*sql]}
- {<<: *server, name: FILES, ip_address: 10.0.2.12, services: [&smb {name: SMB, port: 445}]}
- {<<: *server, name: BACKUP, ip_address: 10.0.2.13, services: [*smb]}

- &pc {item_type: NODE, name: SALES_1, ip_address: 10.0.3.11, node_class: SERVICE, node_type: COMPUTER,
       services: [*smb]}
- {<<: *pc, name: SALES_2, ip_address: 10.0.3.12}
- {<<: *pc, name: SALES_3, ip_address: 10.0.3.13}
- {<<: *pc, name: FINANCE_1, ip_address: 10.0.4.11, services: [*smb, *http]}
- {<<: *pc, name: FINANCE_2, ip_address: 10.0.4.12, services: [*smb, *http]}
- {<<: *pc, name: FINANCE_3, ip_address: 10.0.4.13, services: [*smb, *http]}
- {<<: *pc, name: LAB_1, ip_address: 10.0.5.11}
- {<<: *pc, name: LAB_2, ip_address: 10.0.5.12}
- {<<: *pc, name: LAB_3, ip_address: 10.0.5.13}

- &link {item_type: LINK, source: PARTNER_A, destination: EDGE, bandwidth: 1e9}
- {<<: *link, source: PARTNER_B, destination: EDGE}
- {<<: *link, source: PARTNER_C, destination: EDGE}
- {<<: *link, source: DMZ, destination: EDGE}
- {<<: *link, source: CORE, destination: EDGE}
- {<<: *link, source: WEB, destination: DMZ}
- {<<: *link, source: MAIL, destination: DMZ}
- {<<: *link, source: SERVER_ROOM, destination: CORE}
- {<<: *link, source: SALES, destination: CORE}
- {<<: *link, source: FINANCE, destination: CORE}
- {<<: *link, source: LAB, destination: CORE}
- {<<: *link, source: INTRANET, destination: SERVER_ROOM}
- {<<: *link, source: DATABASE, destination: SERVER_ROOM}
- {<<: *link, source: FILES, destination: SERVER_ROOM}
- {<<: *link, source: BACKUP, destination: SERVER_ROOM}
- {<<: *link, source: SALES_1, destination: SALES}
- {<<: *link, source: SALES_2, destination: SALES}
- {<<: *link, source: SALES_3, destination: SALES}
- {<<: *link, source: FINANCE_1, destination: FINANCE}
- {<<: *link, source: FINANCE_2, destination: FINANCE}
- {<<: *link, source: FINANCE_3, destination: FINANCE}
- {<<: *link, source: LAB_1, destination: LAB}
- {<<: *link, source: LAB_2, destination: LAB}
- {<<: *link, source: LAB_3, destination: LAB}

- &allow {item_type: ACL_RULE, position: 24, permission: ALLOW, source: ANY, destination: WEB, protocol: HTTP, port: 80}
- {<<: *allow, position: 25, destination: INTRANET}
- {<<: *allow, position: 26, destination: MAIL, protocol: SMTP, port: 25}
- {<<: *allow, position: 27, destination: FILES, protocol: SMB, port: 445}
- {<<: *allow, position: 28, source: FILES, destination: BACKUP, protocol: SMB, port: 445}
- {<<: *allow, position: 29, source: WEB, destination: DATABASE, protocol: SQL, port: 5432}
- {<<: *allow, position: 30, source: INTRANET, destination: DATABASE, protocol: SQL, port: 5432}

- &visit {item_type: GREEN_IER, start_step: 1, end_step: 1e9, source: PARTNER_A, destination: WEB, protocol: HTTP,
          port: 80, load: 1e7, mission_criticality: 2}
- {<<: *visit, source: PARTNER_B}
- {<<: *visit, source: PARTNER_C}
- &mail {<<: *visit, destination: MAIL, protocol: SMTP, port: 25, mission_criticality: 1}
- {<<: *mail, source: PARTNER_B}
- {<<: *mail, source: PARTNER_C}
- &query {<<: *visit, source: WEB, destination: DATABASE, protocol: SQL, port: 5432, mission_criticality: 3}
- {<<: *query, source: INTRANET}
- &browse {<<: *visit, source: FINANCE_1, destination: INTRANET, mission_criticality: 1}
- {<<: *browse, source: FINANCE_2}
- {<<: *browse, source: FINANCE_3}
- &share {<<: *visit, source: SALES_1, destination: FILES, protocol: SMB, port: 445, mission_criticality: 1}
- {<<: *share, source: SALES_2}
- {<<: *share, source: SALES_3}
- {<<: *share, source: FINANCE_1}
- {<<: *share, source: FINANCE_2}
- {<<: *share, source: FINANCE_3}
- {<<: *share, source: LAB_1}
- {<<: *share, source: LAB_2}
- {<<: *share, source: LAB_3}
- {<<: *share, source: FILES, destination: BACKUP, start_step: 200, end_step: 230, load: 2e8, mission_criticality: 2}

# Routine maintenance, which looks like trouble but needs no answer.
- {item_type: GREEN_POL, start_step: 60, end_step: 60, nodeId: INTRANET, type: OS, state: PATCHING}

- &web_flood
  item_type: RED_CAMPAIGN
  sources: &partners [PARTNER_A, PARTNER_B, PARTNER_C]
  earliest_start: 5
  latest_start: 60
  moves:
    - &hold {item_type: RED_POL, start_step: 0, end_step: 49, targetNodeId: SOURCE, initiator: DIRECT,
             type: SERVICE, protocol: HTTP, state: COMPROMISED}
    - &flood {item_type: RED_IER, start_step: 1, end_step: 49, source: SOURCE, destination: WEB, protocol: HTTP,
              port: 80, load: 4.5e8}
    - {<<: *hold, start_step: 5, targetNodeId: WEB, initiator: IER, state: OVERWHELMED}
    - {<<: *hold, start_step: 50, end_step: 50, state: GOOD}
- {<<: *web_flood, earliest_start: 130, latest_start: 200}

- item_type: RED_CAMPAIGN
  sources: *partners
  earliest_start: 60
  latest_start: 160
  moves:
    - &hold_mail {<<: *hold, protocol: SMTP}
    - {<<: *flood, destination: MAIL, protocol: SMTP, port: 25}
    - {<<: *hold_mail, start_step: 5, targetNodeId: MAIL, initiator: IER, state: OVERWHELMED}
    - {<<: *hold_mail, start_step: 50, end_step: 50, state: GOOD}

- &phishing
  item_type: RED_CAMPAIGN
  sources: &workstations [SALES_1, SALES_2, SALES_3, FINANCE_1, FINANCE_2, FINANCE_3, LAB_1, LAB_2, LAB_3]
  earliest_start: 10
  latest_start: 90
  moves:
    - &infect {<<: *hold, end_step: 0, protocol: SMB}
    - {<<: *flood, start_step: 4, end_step: 40, destination: FILES, protocol: SMB, port: 445, load: 3.5e8}
    - {<<: *infect, start_step: 12, end_step: 40, targetNodeId: FILES, initiator: IER}
    - {item_type: RED_POL, start_step: 30, end_step: 30, targetNodeId: FILES, type: FILE, state: CORRUPT,
       initiator: SERVICE, sourceNodeId: FILES, sourceNodeService: SMB, sourceNodeServiceState: COMPROMISED}
- {<<: *phishing, earliest_start: 110, latest_start: 200}

- {item_type: ACL_ACTIONS, permissions: [DENY], sources: *partners, destinations: [WEB, MAIL]}
- {item_type: ACL_ACTIONS, permissions: [DENY], sources: *workstations, destinations: [FILES]}
- {item_type: ACL_ACTIONS, permissions: [DENY], sources: [ANY], destinations: [ANY]}
- {item_type: NODE_ACTIONS, nodes: *workstations, operations: [PATCH_SERVICE]}
- {item_type: NODE_ACTIONS, nodes: [WEB, MAIL, INTRANET, DATABASE, FILES], operations: [PATCH_SERVICE, RESET]}
- {item_type: NODE_ACTIONS, nodes: [FILES], operations: [SCAN_FILES, REPAIR_FILES, RESTORE_FILES]}
