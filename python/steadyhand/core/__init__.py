"""What everything shares: behavior specs, batches of steps, action spaces and demonstrations."""
