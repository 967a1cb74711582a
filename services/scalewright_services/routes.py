"""The services, and which of them answers each path at the platform's one address."""

# Each module also has a `router`, and imports its models lazily, so that the catalogue can
# describe every service's paths.
SERVICES = {
    "catalogue": "scalewright_services.catalogue.service:Catalogue",
    "generalisation": "scalewright_services.generalisation.service:Generalisation",
    "operators": "scalewright_services.operators.service:Operators",
    "attribution": "scalewright_services.attribution.service:Attribution",
    "villages": "scalewright_services.villages.service:Villages",
}

PREFIXES = {
    "/generalisation": "generalisation",
    "/processes/generalise/execution": "generalisation",
    "/operators": "operators",
    "/processes/label/execution": "operators",
    "/processes/train/execution": "operators",
    "/processes/predict/execution": "operators",
    "/attribution": "attribution",
    "/processes/explain/execution": "attribution",
    "/villages": "villages",
    "/processes/classify/execution": "villages",
    "/processes/detect/execution": "villages",
    "/processes/extract/execution": "villages",
    "/processes/fit/execution": "villages",
    "/processes/report/execution": "villages",
    "/": "catalogue",
}


def service_for(path: str) -> str:
    """The service of the first prefix that matches whole segments of the path."""
    matches = (
        name for prefix, name in PREFIXES.items() if f"{path}/".startswith(f"{prefix.rstrip('/')}/")
    )
    return next(matches, PREFIXES["/"])
