action_type: ANY
observation_space:
  components:
  - name: LINK_TRAFFIC_LEVELS
    options: {combine_service_traffic: true, quantisation_levels: 12}
  - {name: ACCESS_CONTROL_LIST}
  - {name: NODE_STATUSES}
  - {name: NODE_LINK_TABLE}
num_train_steps: 40
random_red_agent: false
implicit_acl_rule: ALLOW
max_number_acl_rules: 5
os_patching_duration: 5
node_reset_duration: 6
node_booting_duration: 4
node_shutdown_duration: 1
service_patching_duration: 4
file_system_repairing_limit: 0
file_system_restoring_limit: 5
file_system_scanning_limit: 4
all_ok: -0.702
off_should_be_on: -0.098
off_should_be_resetting: -0.247
on_should_be_off: -0.667
on_should_be_resetting: -0.304
resetting_should_be_on: 0.856
resetting_should_be_off: -0.569
resetting: -0.879
good_should_be_patching: 0.181
good_should_be_compromised: 0.677
good_should_be_overwhelmed: -0.591
patching_should_be_good: -0.847
patching_should_be_compromised: 0.052
patching_should_be_overwhelmed: 0.407
patching: 0.678
compromised_should_be_good: -0.309
compromised_should_be_patching: 0.396
compromised_should_be_overwhelmed: -0.171
compromised: 0.635
overwhelmed_should_be_good: 0.726
overwhelmed_should_be_patching: -0.821
overwhelmed_should_be_compromised: -0.961
overwhelmed: 0.882
good_should_be_repairing: -0.875
good_should_be_restoring: 0.679
good_should_be_corrupt: 0.874
good_should_be_destroyed: 0.356
repairing_should_be_good: 0.043
repairing_should_be_restoring: -0.542
repairing_should_be_corrupt: -0.813
repairing_should_be_destroyed: -0.132
repairing: 0.939
restoring_should_be_good: -0.091
restoring_should_be_repairing: -0.769
restoring_should_be_corrupt: 0.354
restoring_should_be_destroyed: -0.133
restoring: 0.99
corrupt_should_be_good: -0.723
corrupt_should_be_repairing: 0.105
corrupt_should_be_restoring: -0.359
corrupt_should_be_destroyed: 0.807
corrupt: 0.273
destroyed_should_be_good: 0.144
destroyed_should_be_repairing: -0.665
destroyed_should_be_restoring: 0.428
destroyed_should_be_corrupt: 0.814
destroyed: -0.894
scanning: 0.137
red_ier_running: -0.649
green_ier_blocked: 0.039
