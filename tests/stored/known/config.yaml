behaviors:
  Navigation:
    trainer_type: inverse_soft_q
    hyperparameters:
      steps_per_update: 4
      batch_size: 128
      demo_path: demos/navigation_misguided.demo
      scene: navigation
    network_settings:
      hidden_units: 12
      num_layers: 2
    max_steps: 1500
