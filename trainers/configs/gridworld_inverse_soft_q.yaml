behaviors:
  Gridworld:
    trainer_type: inverse_soft_q
    hyperparameters:
      demo_path: demos/gridworld_misguided.demo
      scene: gridworld  # the belief is a table, and there is no network to train
