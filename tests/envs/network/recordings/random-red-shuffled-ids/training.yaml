action_type: ANY
observation_space:
  components:
  - {name: ACCESS_CONTROL_LIST}
  - {name: NODE_STATUSES}
  - {name: NODE_LINK_TABLE}
  - name: LINK_TRAFFIC_LEVELS
    options: {combine_service_traffic: false, quantisation_levels: 12}
num_train_steps: 40
random_red_agent: true
implicit_acl_rule: ALLOW
max_number_acl_rules: 2
os_patching_duration: 4
node_reset_duration: 6
node_booting_duration: 5
node_shutdown_duration: 5
service_patching_duration: 0
file_system_repairing_limit: 4
file_system_restoring_limit: 3
file_system_scanning_limit: 3
all_ok: 0.34
off_should_be_on: 0.514
off_should_be_resetting: 0.261
on_should_be_off: 0.332
on_should_be_resetting: -0.677
resetting_should_be_on: 0.277
resetting_should_be_off: -0.969
resetting: 0.704
good_should_be_patching: 0.083
good_should_be_compromised: -0.87
good_should_be_overwhelmed: -0.878
patching_should_be_good: -0.926
patching_should_be_compromised: -0.61
patching_should_be_overwhelmed: 0.802
patching: -0.504
compromised_should_be_good: 0.229
compromised_should_be_patching: -0.938
compromised_should_be_overwhelmed: 0.594
compromised: -0.049
overwhelmed_should_be_good: -0.331
overwhelmed_should_be_patching: -0.097
overwhelmed_should_be_compromised: 0.211
overwhelmed: 0.726
good_should_be_repairing: -0.599
good_should_be_restoring: 0.064
good_should_be_corrupt: -0.521
good_should_be_destroyed: 0.312
repairing_should_be_good: -0.397
repairing_should_be_restoring: 0.024
repairing_should_be_corrupt: -0.99
repairing_should_be_destroyed: 0.357
repairing: -0.825
restoring_should_be_good: -0.063
restoring_should_be_repairing: 0.342
restoring_should_be_corrupt: -0.43
restoring_should_be_destroyed: -0.166
restoring: 0.129
corrupt_should_be_good: 0.909
corrupt_should_be_repairing: 0.721
corrupt_should_be_restoring: -0.829
corrupt_should_be_destroyed: 0.45
corrupt: -0.479
destroyed_should_be_good: -0.354
destroyed_should_be_repairing: 0.553
destroyed_should_be_restoring: -0.529
destroyed_should_be_corrupt: 0.051
destroyed: -0.408
scanning: -0.939
red_ier_running: -0.856
green_ier_blocked: 0.154
