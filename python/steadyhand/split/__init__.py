"""PPO, with or without an LSTM, beside a brain that clones chosen axes from recordings."""
