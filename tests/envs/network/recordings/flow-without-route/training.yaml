action_type: ANY
observation_space:
  components:
  - {name: NODE_STATUSES}
  - {name: NODE_LINK_TABLE}
  - name: LINK_TRAFFIC_LEVELS
    options: {combine_service_traffic: false, quantisation_levels: 5}
  - {name: ACCESS_CONTROL_LIST}
num_train_steps: 40
random_red_agent: false
implicit_acl_rule: DENY
max_number_acl_rules: 7
os_patching_duration: 2
node_reset_duration: 5
node_booting_duration: 6
node_shutdown_duration: 0
service_patching_duration: 3
file_system_repairing_limit: 3
file_system_restoring_limit: 6
file_system_scanning_limit: 5
all_ok: 0.301
off_should_be_on: -0.763
off_should_be_resetting: -0.942
on_should_be_off: 0.059
on_should_be_resetting: -0.654
resetting_should_be_on: 0.963
resetting_should_be_off: 0.007
resetting: 0.514
good_should_be_patching: 0.732
good_should_be_compromised: -0.09
good_should_be_overwhelmed: 0.397
patching_should_be_good: -0.376
patching_should_be_compromised: 0.024
patching_should_be_overwhelmed: 0.952
patching: -0.825
compromised_should_be_good: 0.408
compromised_should_be_patching: 0.558
compromised_should_be_overwhelmed: -0.479
compromised: 0.727
overwhelmed_should_be_good: 0.253
overwhelmed_should_be_patching: -0.677
overwhelmed_should_be_compromised: 0.396
overwhelmed: -0.33
good_should_be_repairing: 0.967
good_should_be_restoring: -0.374
good_should_be_corrupt: -0.847
good_should_be_destroyed: 0.111
repairing_should_be_good: 0.33
repairing_should_be_restoring: -0.248
repairing_should_be_corrupt: 0.354
repairing_should_be_destroyed: 0.831
repairing: -0.931
restoring_should_be_good: 0.894
restoring_should_be_repairing: -0.562
restoring_should_be_corrupt: -0.352
restoring_should_be_destroyed: -0.305
restoring: 0.833
corrupt_should_be_good: 0.522
corrupt_should_be_repairing: -0.857
corrupt_should_be_restoring: -0.363
corrupt_should_be_destroyed: -0.801
corrupt: -0.496
destroyed_should_be_good: 0.363
destroyed_should_be_repairing: 0.222
destroyed_should_be_restoring: 0.637
destroyed_should_be_corrupt: -0.686
destroyed: 0.678
scanning: 0.737
red_ier_running: 0.003
green_ier_blocked: 0.761
