"""The service that starts the jobs which explain a model's decisions."""
