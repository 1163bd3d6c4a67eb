# For your own landings, from `steadyhand play lander --record me.demo`.
behaviors:
  Lander:
    trainer_type: inverse_soft_q
    hyperparameters:
      demo_path: me.demo
      scene: lander
    network_settings:
      hidden_units: 48
      num_layers: 5
    max_steps: 16000
    summary_freq: 2000
    checkpoint_interval: 5000
