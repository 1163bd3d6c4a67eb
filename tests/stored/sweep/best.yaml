behaviors:
  Paddle3:
    trainer_type: split_ppo
    hyperparameters:
      learning_rate: 0.000363
      initial_log_std: -1.01
    network_settings:
      normalize: true
      hidden_units: 64
    max_steps: 1500000
