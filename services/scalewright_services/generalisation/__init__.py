"""The service that generalises and checks maps."""
