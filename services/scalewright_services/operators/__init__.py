"""The service that predicts operators, and starts the jobs that label and train."""
