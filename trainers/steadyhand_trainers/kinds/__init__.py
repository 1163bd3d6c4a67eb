"""One module for each trainer_type, with its `Hyperparameters` and a `read` that checks them."""
