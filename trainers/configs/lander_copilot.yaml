behaviors:
  Lander:
    trainer_type: copilot
    hyperparameters:
      pilot: any  # or one of them, such as laggy:p=0.85, or recordings to clone
    network_settings:
      hidden_units: 64
      num_layers: 4
    max_steps: 2000000
    summary_freq: 200000
