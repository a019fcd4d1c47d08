# Added to six-node, this makes `paper`: PC2 is compromised at the same step as PC1, and sends no flood.
- {item_type: RED_POL, start_step: 50, end_step: 50, targetNodeId: PC2, initiator: DIRECT, type: SERVICE,
   protocol: TCP, state: COMPROMISED}
