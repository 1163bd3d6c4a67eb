# The model that the Unity sample starts with. `assist` knows nothing of the scene.
behaviors:
  Quadrotor:
    trainer_type: assist
    max_steps: 4000000
    summary_freq: 250000
