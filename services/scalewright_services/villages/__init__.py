"""The service that classifies one village, keeps labels, and starts the jobs for a region."""
