behaviors:
  Navigation:
    trainer_type: inverse_soft_q
    hyperparameters:
      demo_path: demos/navigation_misguided.demo
      scene: navigation  # its physics are known; leave this out to learn them from the live scene
    network_settings:
      hidden_units: 48
      num_layers: 5
    max_steps: 8000
    summary_freq: 2000
    checkpoint_interval: 5000
