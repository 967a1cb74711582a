"""Scoring models on labels, beside two baselines, and the report that shows it."""
