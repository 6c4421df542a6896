"""What the services tell Prometheus. No label ever holds text that a caller typed."""

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics, start_http_server

from impasto.errors import InputError
from impasto_services.settings import Settings

SECONDS = (0.002, 0.005, 0.01, 0.02, 0.035, 0.05, 0.075, 0.1, 0.2, 0.35, 0.5, 1, 2, 5, 10, 30)

REQUESTS = Counter("impasto_requests", "Calls, by how they ended.", ["service", "method", "code"])
LATENCY = Histogram("impasto_request_seconds", "The time to answer a call.", ["service", "method"], buckets=SECONDS)
IN_PROGRESS = Gauge("impasto_requests_in_progress", "Calls admitted and not yet answered.", ["service"])
CAPACITY = Gauge("impasto_capacity", "Calls in progress beyond which more are refused.", ["service"])
READY = Gauge("impasto_ready", "1 while a real inference succeeds and the service is not draining.", ["service"])
QUEUE_DEPTH = Gauge("impasto_queue_depth", "Calls that wait for the model.", ["service"])
BATCH_SIZE = Histogram("impasto_batch_size", "Items run together.", ["service"], buckets=(1, 2, 4, 8, 16, 32, 64))
MODEL_LATENCY = Histogram("impasto_model_seconds", "The time to run a batch.", ["service", "backend"], buckets=SECONDS)
TORCHSERVE_FAILURES = Counter("impasto_torchserve_failures", "Calls that TorchServe itself failed.", ["service"])
BUNDLE = Gauge("impasto_bundle", "1 for each bundle that is loaded or asked for.", ["service", "kind", "id"])
KEYWORDS = Counter("impasto_keywords", "Typed words, by how they were understood.", ["how"])
EMOTIONS = Counter("impasto_emotions_served", "The main emotion of each picture tagged.", ["emotion"])
TAGS_MISSING = Counter("impasto_tags_missing", "Paintings delivered without the tags that were asked for.")


def expose(settings: Settings) -> int:
    """Returns the port."""
    disable_created_metrics()  # type: ignore[no-untyped-call]
    try:
        server, _ = start_http_server(settings.metrics_port, settings.host)
    except OSError as error:
        raise InputError(
            f"cannot serve metrics on {settings.host} port {settings.metrics_port}: {error.strerror}"
        ) from None
    return server.server_port
