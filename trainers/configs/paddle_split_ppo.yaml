behaviors:
  Paddle:
    trainer_type: split_ppo
    hyperparameters:
      demo_path: demos/paddle_expert.demo
      cloned_actions: [3, 4]  # pitch and roll; PPO learns to move the paddle
      learning_rate: 1.0e-3
      initial_log_std: -0.7
    network_settings:
      normalize: true
    max_steps: 2000000
    summary_freq: 200000
