"""The queue: Celery carries the ids of tasks, and PostGIS holds the truth about them."""
