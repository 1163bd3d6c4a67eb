behaviors:
  Wayfinding:
    trainer_type: travel_time_irl
    hyperparameters:
      demo_path: demos/wayfinding_stroller.demo
    max_steps: 20000
