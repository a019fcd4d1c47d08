num_train_steps: 8
action_type: NODE
observation_space: {components: [name: NODE_STATUSES]}
