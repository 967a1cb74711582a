"""What every service shares: keys, errors, limits, logs, metrics, health and OpenAPI."""
