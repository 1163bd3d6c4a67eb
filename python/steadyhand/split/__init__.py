"""PPO, with or without an LSTM, beside a network that clones chosen axes from recordings."""
