"""What every network shares: its training loop, its file and its runtime. No geo stack."""
