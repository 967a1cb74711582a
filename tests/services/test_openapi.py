import subprocess
import sys
from pathlib import Path

import schemathesis

from tests.services.calling import village


def test_each_document_is_valid_openapi_3_0(project):
    whole, own = project.json("/api"), project.json("/generalisation/api")
    for document in (whole, own):
        schemathesis.openapi.from_dict(document).validate()
    assert "/generalisation/check" in own["paths"]
    assert set(own["paths"]) < set(whole["paths"])


def test_the_examples_work(project):
    project.store(village()[0], "town")
    tried = 0
    for template, methods in project.json("/api")["paths"].items():
        for method, operation in methods.items():
            parameters = [it for it in operation.get("parameters", ()) if "example" in it]
            values = {it["name"]: it["example"] for it in parameters if it["in"] == "path"}
            query = {it["name"]: it["example"] for it in parameters if it["in"] == "query"}
            content = operation.get("requestBody", {}).get("content", {})
            bodies = content.get("application/json", {}).get("examples", {}).values()
            requests = [{"json": it["value"]} for it in bodies]
            if method == "get" and "{job_id}" not in template:
                requests = [{"params": query}]
            for request in requests:
                answer = project.request(method, template.format(**values), **request)
                assert answer.is_success, (template, answer.text)
                tried += 1
    assert tried > 25


def test_schemathesis_finds_no_fault(project, tmp_path):
    project.store(village()[0], "town")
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
    # It would delete the data set on which the other paths depend.
    command += ["--exclude-name", "DELETE /datasets/{dataset}", "--suppress-health-check", "all"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stdout[-8000:]
