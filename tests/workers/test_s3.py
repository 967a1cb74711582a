"""A whole job with its files in a real S3 server, which shares no folder with the worker."""

import asyncio
import os
import socket
import uuid

import fsspec
import pytest

from scalewright_cli.stack.listening import free_port
from scalewright_cli.stack.process import Process
from scalewright_cli.stack.programs import download
from scalewright_db import datasets, storage
from scalewright_db.connection import engine
from scalewright_db.settings import settings
from scalewright_workers import submitting
from scalewright_workers.villages import mirroring
from tests.stack import Worker, wait_for
from tests.support import helsinki
from tests.villages.scenes import scene
from tests.workers.support import assert_identical


class S3(Process):
    def __init__(self, folder):
        asyncio.run(download(["rclone"], folder / "rclone"))
        self.bucket, self.port = folder / "served" / "maps", free_port()
        self.bucket.mkdir(parents=True)
        serve = [folder / "rclone" / "bin" / "rclone", "serve", "s3", self.bucket.parent]
        options = ["--addr", f"127.0.0.1:{self.port}", "--auth-key", "name,secret"]
        super().__init__("S3", folder / "s3.log", serve + options, dict(os.environ))

    def is_ready(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


@pytest.fixture
def bucket(project, tmp_path, monkeypatch):
    server = S3(tmp_path)
    monkeypatch.setenv("SCALEWRIGHT_STORAGE_URL", "s3://maps/platform")
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.port}")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "name")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "secret")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    settings.cache_clear()
    server.start()
    yield server.bucket
    server.stop()
    fsspec.get_filesystem_class("s3").clear_instance_cache()


def test_uploads_and_downloads_go_through_the_bucket(project, bucket):
    def files():
        return [path.name for path in bucket.rglob("*") if path.is_file()]

    with pytest.raises(ZeroDivisionError), storage.writing(f"uploads/{uuid.uuid4()}/0") as file:
        file.write(b"half") / 0
    assert not files()

    buildings, roads = (project.file_of(layer, "gpkg") for layer in helsinki())
    with Worker({}):
        job = project.generalised(project.imported(buildings), project.imported(roads))
        assert_identical(project.result(job, "gpkg"), project.expected(buildings, roads, "gpkg"))
        assert files() == ["map.gpkg"]
        submitting.dismiss(project.id, job.id)
        wait_for(lambda: not files())

        image = scene(project.folder / "valley.tif").path
        imagery = project.imported(image, role="imagery")
        copy = mirroring.fetched(imagery.id) / image.name
        assert (copy.is_symlink(), copy.read_bytes()) == (False, image.read_bytes())
        storage.remove(storage.exports_of(imagery.id))
        assert mirroring.fetched(imagery.id) == copy.parent  # and so is not downloaded again
        with engine().begin() as connection:
            datasets.delete(connection, imagery)
        wait_for(lambda: not copy.exists())
