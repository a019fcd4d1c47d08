action_type: ANY
observation_space:
  components:
  - {name: NODE_LINK_TABLE}
  - {name: ACCESS_CONTROL_LIST}
  - {name: NODE_STATUSES}
  - name: LINK_TRAFFIC_LEVELS
    options: {combine_service_traffic: false, quantisation_levels: 12}
num_train_steps: 40
random_red_agent: false
implicit_acl_rule: ALLOW
max_number_acl_rules: 2
os_patching_duration: 1
node_reset_duration: 4
node_booting_duration: 3
node_shutdown_duration: 0
service_patching_duration: 0
file_system_repairing_limit: 0
file_system_restoring_limit: 5
file_system_scanning_limit: 3
all_ok: -0.137
off_should_be_on: -0.959
off_should_be_resetting: 0.05
on_should_be_off: 0.286
on_should_be_resetting: 0.504
resetting_should_be_on: -0.116
resetting_should_be_off: -0.264
resetting: 0.579
good_should_be_patching: -0.882
good_should_be_compromised: -0.578
good_should_be_overwhelmed: 0.604
patching_should_be_good: -0.927
patching_should_be_compromised: 0.207
patching_should_be_overwhelmed: -0.244
patching: 0.348
compromised_should_be_good: -0.647
compromised_should_be_patching: 0.272
compromised_should_be_overwhelmed: -0.557
compromised: 0.989
overwhelmed_should_be_good: 0.506
overwhelmed_should_be_patching: -0.257
overwhelmed_should_be_compromised: 0.159
overwhelmed: 0.557
good_should_be_repairing: 0.762
good_should_be_restoring: -0.244
good_should_be_corrupt: 0.984
good_should_be_destroyed: 0.172
repairing_should_be_good: -0.423
repairing_should_be_restoring: 0.353
repairing_should_be_corrupt: 0.997
repairing_should_be_destroyed: -0.356
repairing: 0.174
restoring_should_be_good: -0.824
restoring_should_be_repairing: 0.668
restoring_should_be_corrupt: -0.029
restoring_should_be_destroyed: -0.636
restoring: 0.471
corrupt_should_be_good: -0.01
corrupt_should_be_repairing: 0.21
corrupt_should_be_restoring: 0.621
corrupt_should_be_destroyed: -0.083
corrupt: 0.384
destroyed_should_be_good: 0.316
destroyed_should_be_repairing: -0.664
destroyed_should_be_restoring: -0.627
destroyed_should_be_corrupt: 0.637
destroyed: -0.634
scanning: 0.093
red_ier_running: -0.337
green_ier_blocked: 0.38
