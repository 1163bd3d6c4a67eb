behaviors:
  Navigation:
    trainer_type: inverse_soft_q
    hyperparameters:
      steps_per_update: 20
      batch_size: 128
      demo_path: demos/navigation_misguided.demo
    network_settings:
      hidden_units: 12
      num_layers: 2
    max_steps: 12000
