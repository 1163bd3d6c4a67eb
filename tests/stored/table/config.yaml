behaviors:
  Gridworld:
    trainer_type: inverse_soft_q
    hyperparameters:
      demo_path: demos/gridworld_misguided.demo
      scene: gridworld
