# `assist` knows nothing of the lander. Leave demo_path out, and it still helps.
behaviors:
  Lander:
    trainer_type: assist
    hyperparameters:
      demo_path: demos/lander_misguided.demo
    max_steps: 5000000
    summary_freq: 250000
