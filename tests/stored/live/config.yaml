behaviors:
  Puck:
    trainer_type: copilot
    hyperparameters:
      goal_indices:
      - 2
      steps_per_update: 10
      batch_size: 128
      pilot: live
    network_settings:
      hidden_units: 12
      num_layers: 2
    max_steps: 300
