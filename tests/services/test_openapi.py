import re
import subprocess
import sys
from pathlib import Path

import pytest
import schemathesis

from tests.services.calling import village

VILLAGE_PROCESSES = ("classify", "detect", "extract", "fit", "report")


@pytest.fixture
def stocked(project):
    """A project with the data sets and the label set that the examples name."""
    for name in ("town", "town-map"):
        project.store(village()[0], name)
    project.store(
        village()[0].assign(village_id=["Mill", *range(11)]).astype({"village_id": str}),
        "hamlets",
        role="villages",
    )
    inputs = {"name": "town-25k", "source": "town", "target": "town-map", "scale": 25_000}
    assert project.finished(project.post("/operators/label", json=inputs))["status"] == "successful"
    return project


def test_each_document_is_valid_openapi_3_0(project):
    prefixes = ("", "/generalisation", "/operators", "/attribution", "/villages")
    whole, own, *others = (project.json(f"{it}/api") for it in prefixes)
    for document in (whole, own, *others):
        schemathesis.openapi.from_dict(document).validate()
    assert "/generalisation/check" in own["paths"]
    assert all(it["paths"].keys() < whole["paths"].keys() for it in (own, *others))


def test_the_examples_work(project, stocked):
    tried = 0
    for template, methods in project.json("/api")["paths"].items():
        for method, operation in methods.items():
            parameters = [it for it in operation.get("parameters", ()) if "example" in it]
            values = {it["name"]: it["example"] for it in parameters if it["in"] == "path"}
            query = {it["name"]: it["example"] for it in parameters if it["in"] == "query"}
            content = operation.get("requestBody", {}).get("content", {})
            bodies = content.get("application/json", {}).get("examples", {}).values()
            requests = [{"json": it["value"]} for it in bodies]
            if method == "get" and not re.search("{(job_id|model)}", template):
                requests = [{"params": query}]
            if template == "/processes/train/execution":
                continue  # which would wait for a training that has too few labels
            if operation["tags"] == ["Villages"]:
                continue  # which are tried where there is imagery, in test_villages.py
            for request in requests:
                answer = project.request(method, template.format(**values), **request)
                assert answer.is_success, (template, answer.text)
                tried += 1
    assert tried > 25


def test_schemathesis_finds_no_fault(project, stocked, tmp_path):
    checks = (
        "not_a_server_error",
        "status_code_conformance",
        "content_type_conformance",
        "response_headers_conformance",
        "response_schema_conformance",
        "unsupported_method",
        "ignored_auth",
    )
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{project.url}/api"]
    command += ["--header", f"Authorization: Bearer {project.key}", "--checks", ",".join(checks)]
    command += ["--seed", "1", "--max-examples", "10", "--phases", "examples,coverage,fuzzing"]
    # It would delete the data set and the labels on which the other paths depend.
    for path in ("/datasets/{dataset}", "/labels/{label_set}"):
        command += ["--exclude-name", f"DELETE {path}"]
    # These take what the services' own paths take, in the way that generalise's does.
    for process in ("predict", "label", "train", "explain", *VILLAGE_PROCESSES):
        command += ["--exclude-name", f"POST /processes/{process}/execution"]
    command += ["--suppress-health-check", "all"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stdout[-8000:]
