"""Games as users have them, in Gymnasium, and simulated players that no trainer learns from."""
