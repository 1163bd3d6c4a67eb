behaviors:
  Puck:
    trainer_type: copilot
    hyperparameters:
      goal_indices:
      - 2
      steps_per_update: 60
      batch_size: 128
      pilot: noisy:p=0.75
      goal_inference: lstm
    network_settings:
      hidden_units: 12
      num_layers: 2
    max_steps: 15000
