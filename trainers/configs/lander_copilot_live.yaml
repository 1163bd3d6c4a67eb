# Fine-tunes a trained copilot while you fly. Name that run with --initialize-from, and tick Live on PilotInput.
behaviors:
  Lander:
    trainer_type: copilot
    hyperparameters:
      pilot: live
    network_settings:  # as in that run
      hidden_units: 64
      num_layers: 4
    max_steps: 100000  # stop playing whenever you like
    summary_freq: 1000
engine_settings:
  time_scale: 1
  capture_frame_rate: 0
  width: 1280
  height: 720
env_settings:
  num_areas: 1
  timeout_wait: 3600  # the trainer hears nothing while the scene waits for your verdict
