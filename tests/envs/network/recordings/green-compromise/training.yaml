action_type: NODE
observation_space:
  components:
  - name: LINK_TRAFFIC_LEVELS
    options: {combine_service_traffic: false, quantisation_levels: 12}
  - {name: ACCESS_CONTROL_LIST}
  - {name: NODE_LINK_TABLE}
  - {name: NODE_STATUSES}
num_train_steps: 40
random_red_agent: false
implicit_acl_rule: ALLOW
max_number_acl_rules: 3
os_patching_duration: 5
node_reset_duration: 6
node_booting_duration: 2
node_shutdown_duration: 3
service_patching_duration: 2
file_system_repairing_limit: 1
file_system_restoring_limit: 5
file_system_scanning_limit: 6
all_ok: 0.739
off_should_be_on: 0.222
off_should_be_resetting: -0.465
on_should_be_off: 0.528
on_should_be_resetting: 0.931
resetting_should_be_on: 0.059
resetting_should_be_off: -0.885
resetting: 0.605
good_should_be_patching: 0.635
good_should_be_compromised: -0.522
good_should_be_overwhelmed: -0.668
patching_should_be_good: -0.941
patching_should_be_compromised: 0.055
patching_should_be_overwhelmed: -0.366
patching: -0.574
compromised_should_be_good: 0.481
compromised_should_be_patching: -0.867
compromised_should_be_overwhelmed: -0.646
compromised: 0.409
overwhelmed_should_be_good: 0.044
overwhelmed_should_be_patching: 0.803
overwhelmed_should_be_compromised: -0.73
overwhelmed: -0.096
good_should_be_repairing: -0.534
good_should_be_restoring: -0.371
good_should_be_corrupt: -0.308
good_should_be_destroyed: -0.39
repairing_should_be_good: 0.018
repairing_should_be_restoring: -0.555
repairing_should_be_corrupt: -0.113
repairing_should_be_destroyed: -0.209
repairing: 0.691
restoring_should_be_good: -0.242
restoring_should_be_repairing: -0.657
restoring_should_be_corrupt: -0.72
restoring_should_be_destroyed: 0.271
restoring: 0.231
corrupt_should_be_good: -0.971
corrupt_should_be_repairing: -0.822
corrupt_should_be_restoring: -0.023
corrupt_should_be_destroyed: -0.479
corrupt: 0.025
destroyed_should_be_good: -0.28
destroyed_should_be_repairing: 0.703
destroyed_should_be_restoring: 0.319
destroyed_should_be_corrupt: -0.351
destroyed: 0.145
scanning: -0.495
red_ier_running: 0.077
green_ier_blocked: -0.91
