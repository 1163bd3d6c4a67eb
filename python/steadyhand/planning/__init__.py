"""Planning one decision ahead under a believed physics: dynamics models, the soft value, and its training."""
