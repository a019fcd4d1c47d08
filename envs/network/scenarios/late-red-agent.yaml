# Added to six-node, this makes `paper-0.1`: the same three moves from PC2, 80 steps later.
- &compromise {item_type: RED_POL, start_step: 130, end_step: 130, targetNodeId: PC2, initiator: DIRECT,
               type: SERVICE, protocol: TCP, state: COMPROMISED}
- {item_type: RED_IER, start_step: 140, end_step: 180, source: PC2, destination: SERVER, protocol: TCP, port: 80,
   load: 1e6}
- {<<: *compromise, start_step: 160, end_step: 160, targetNodeId: SERVER, initiator: IER}
