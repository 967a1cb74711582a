"""Prometheus metrics. Every label comes from a fixed set, and none from a project's data."""

from prometheus_client import Counter, Gauge, Histogram

_METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE")

REQUESTS = Counter(
    "scalewright_requests", "Requests answered.", ["service", "method", "route", "status"]
)
SECONDS = Histogram(
    "scalewright_request_seconds",
    "Time from a request's headers to the end of its answer.",
    ["service", "method", "route"],
    buckets=(0.005, 0.01, 0.025, 0.05, 0.1, 0.2, 0.5, 1, 2.5, 10, 60),
)
IN_PROGRESS = Gauge("scalewright_requests_in_progress", "Requests being answered.", ["service"])
BACKLOG = Gauge("scalewright_queue_backlog", "Tasks that are waiting or running.", ["queue"])


def record(service: str, method: str, route: str, status: int, seconds: float) -> None:
    labels = (service, method if method in _METHODS else "other", route)
    REQUESTS.labels(*labels, status).inc()
    SECONDS.labels(*labels).observe(seconds)
