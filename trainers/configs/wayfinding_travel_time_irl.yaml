behaviors:
  Wayfinding:
    trainer_type: travel_time_irl
    hyperparameters:
      demo_path: demos/wayfinding_stroller.demo
    max_steps: 60000  # three quarters map the room, and the rest try the policy
    summary_freq: 20000
