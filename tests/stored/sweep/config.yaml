# For `steadyhand tune`.
tune:
  scene: paddle3
  trials: 8
  seeds: [0, 1]
  metric: bounces
  episodes: 20
behaviors:
  Paddle3:
    trainer_type: split_ppo
    hyperparameters:
      learning_rate: {log_uniform: [3.0e-4, 1.0e-2]}
      initial_log_std: {uniform: [-1.5, -0.3]}
    network_settings:
      normalize: true
      hidden_units: {choice: [32, 64]}
    max_steps: 1500000
