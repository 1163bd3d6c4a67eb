behaviors:
  Paddle:
    trainer_type: split_ppo
    hyperparameters:
      demo_path: demos/paddle_expert.demo
      cloned_actions:
      - 3
      - 4
      batch_size: 128
      buffer_size: 512
    network_settings:
      hidden_units: 12
      num_layers: 2
      normalize: true
      memory:
        memory_size: 8
        sequence_length: 8
    max_steps: 2000
