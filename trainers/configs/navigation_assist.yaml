# The model that the Unity sample starts with. `assist` knows nothing of the scene.
behaviors:
  Navigation:
    trainer_type: assist
    max_steps: 3000000
    summary_freq: 250000
