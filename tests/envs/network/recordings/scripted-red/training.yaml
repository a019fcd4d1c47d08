action_type: ANY
observation_space:
  components:
  - {name: NODE_STATUSES}
  - {name: ACCESS_CONTROL_LIST}
  - {name: NODE_LINK_TABLE}
  - name: LINK_TRAFFIC_LEVELS
    options: {combine_service_traffic: true, quantisation_levels: 3}
num_train_steps: 40
random_red_agent: false
implicit_acl_rule: ALLOW
max_number_acl_rules: 2
os_patching_duration: 3
node_reset_duration: 3
node_booting_duration: 0
node_shutdown_duration: 1
service_patching_duration: 0
file_system_repairing_limit: 4
file_system_restoring_limit: 3
file_system_scanning_limit: 0
all_ok: 0.694
off_should_be_on: 0.159
off_should_be_resetting: -0.746
on_should_be_off: 0.941
on_should_be_resetting: -0.542
resetting_should_be_on: 0.292
resetting_should_be_off: 0.285
resetting: 0.194
good_should_be_patching: 0.941
good_should_be_compromised: -0.873
good_should_be_overwhelmed: 0.182
patching_should_be_good: 0.2
patching_should_be_compromised: -0.187
patching_should_be_overwhelmed: -0.898
patching: -0.547
compromised_should_be_good: -0.904
compromised_should_be_patching: 0.141
compromised_should_be_overwhelmed: 0.759
compromised: -0.727
overwhelmed_should_be_good: -0.406
overwhelmed_should_be_patching: -0.141
overwhelmed_should_be_compromised: -0.704
overwhelmed: 0.108
good_should_be_repairing: -0.758
good_should_be_restoring: 0.17
good_should_be_corrupt: -0.368
good_should_be_destroyed: 0.148
repairing_should_be_good: 0.672
repairing_should_be_restoring: 0.397
repairing_should_be_corrupt: -0.629
repairing_should_be_destroyed: -0.788
repairing: 0.192
restoring_should_be_good: 0.17
restoring_should_be_repairing: 0.309
restoring_should_be_corrupt: -0.615
restoring_should_be_destroyed: -0.237
restoring: -0.8
corrupt_should_be_good: 0.122
corrupt_should_be_repairing: 0.459
corrupt_should_be_restoring: -0.871
corrupt_should_be_destroyed: 0.156
corrupt: -0.877
destroyed_should_be_good: 0.268
destroyed_should_be_repairing: -0.578
destroyed_should_be_restoring: 0.017
destroyed_should_be_corrupt: 0.394
destroyed: 0.089
scanning: -0.124
red_ier_running: 0.592
green_ier_blocked: -0.356
