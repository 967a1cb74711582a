import json
import subprocess
import sys

import pandas as pd
import psutil
import pyogrio
import pytest

import scalewright
from scalewright.client import Client, JobError, local_credentials_path
from scalewright.errors import InputError, NotFoundError, OutputError, SetUpError, StateError
from scalewright.files import read_buildings, read_result
from scalewright_cli.stack.listening import free_port
from scalewright_services.common import limits
from tests.services.calling import assert_same_map, village


@pytest.fixture
def client(stack):
    with Client(stack.url, stack.new_key()) as client:
        yield client


@pytest.fixture
def stored(client, tmp_path):
    """The houses and street of a village, which is imported under that name."""
    houses, street = village()
    houses.to_file(tmp_path / "village.gpkg", layer="houses")
    street.to_file(tmp_path / "village.gpkg", layer="street")
    client.import_file(tmp_path / "village.gpkg", roads_layer="street")
    return houses, street


@pytest.mark.parametrize("count", [0, 12, limits.IMMEDIATE_BUILDINGS + 1])
def test_generalise_gives_the_librarys_result_at_any_size(client, count):
    houses, street = village(count)
    houses = houses.set_index("id").assign(floors=pd.array([2, None] * count, "Int64")[:count])
    found = client.generalise(houses, roads=street, scale="25k")
    expected = scalewright.generalise(houses, roads=street, scale="25k")
    assert_same_map(found.buildings, expected.buildings)
    assert found.buildings.crs == houses.crs
    assert list(found.buildings.columns.drop("id")) == list(expected.buildings.columns)
    assert found.summary() == expected.summary()
    assert set(found.lineage["source_id"]) == set(expected.lineage["source_id"])
    assert list(client.jobs("successful")) == []


@pytest.mark.parametrize(("name", "driver"), [("v.shp", None), ("v.gdb", "OpenFileGDB")])
def test_data_of_several_files_is_zipped(client, tmp_path, name, driver):
    pyogrio.write_dataframe(village()[0].drop(columns="id"), tmp_path / name, driver=driver)
    dataset = client.import_file(tmp_path / name)
    assert (dataset.name, dataset.count, dataset.crs) == ("v", 12, "EPSG:25832")


def test_a_map_and_a_data_set_come_back_as_files(client, stored, tmp_path):
    houses, street = stored
    job = client.wait(client.submit("village", scale=25_000))
    expected = scalewright.generalise(houses, roads=street, scale=25_000)
    for name, count in (("a.gpkg", 1), ("a.parquet", 4), ("a.fgb", 4), ("a.geojson", 4)):
        assert len(client.export(job.id, tmp_path / name)) == count
        assert read_result(tmp_path / name).summary() == expected.summary()
    with pytest.raises(OutputError, match="already exists"):
        client.export(job, tmp_path / "a.gpkg")
    with pytest.raises(NotFoundError, match="not an update"):
        client.export(job, tmp_path / "a.gpkg", changes=True, overwrite=True)
    assert_same_map(read_result(tmp_path / "a.gpkg").buildings, expected.buildings)
    client.export("village", tmp_path / "source.parquet")
    assert read_buildings(tmp_path / "source.parquet").equals(houses)


def test_an_update_inherits_what_is_not_given(client, stored, tmp_path):
    houses, street = stored
    options = {
        "scale": 50_000,
        "operators": "enlargement,displacement,elimination",
        "specification": scalewright.Specification.default(legibility={"min_gap": 0.3}),
    }
    first = client.wait(client.submit("village", **options))
    houses[3:].to_parquet(tmp_path / "village.parquet")
    client.import_file(tmp_path / "village.parquet")
    [path] = client.export(client.wait(client.submit("village", update=first)), tmp_path / "b.gpkg")
    expected = scalewright.generalise(houses[3:], roads=street, **options)
    assert_same_map(read_result(path).buildings, expected.buildings)


def test_cancel_spares_a_finished_job(client, stored):
    job = client.wait(client.submit("village", scale=25_000, idempotency_key="k"))
    assert client.submit("village", scale=25_000, idempotency_key="k").id == job.id
    with pytest.raises(StateError, match="has finished"):
        client.cancel(job)
    assert client.job(job).status == "successful"
    with pytest.raises(JobError, match="dismissed"):
        client.wait(client.delete_job(job))
    with pytest.raises(InputError, match="scale"):
        client.submit("village", scale=5)


def test_waiting_outlasts_a_restart_of_the_service(stack, client, stored):
    job = client.submit("village", scale=25_000)
    parts = psutil.Process(stack.pid).children()
    [catalogue] = [part for part in parts if "catalogue" in part.cmdline()]
    catalogue.kill()
    assert client.wait(job).status == "successful"


def test_the_local_key_goes_to_the_local_stack_alone(stack, monkeypatch):
    monkeypatch.setenv("SCALEWRIGHT_HOME", str(stack.home))
    for name in ("SCALEWRIGHT_URL", "SCALEWRIGHT_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    assert json.loads(local_credentials_path().read_text())["url"] == stack.url
    with Client() as local, pytest.raises(NotFoundError):
        local.dataset("none such")
    monkeypatch.setenv("SCALEWRIGHT_URL", f"http://127.0.0.1:{free_port()}")
    with pytest.raises(SetUpError, match="Set SCALEWRIGHT_API_KEY"):
        Client()
    with Client(key="k") as lost, pytest.raises(SetUpError, match="Cannot reach"):
        lost.dataset("town")
    with Client(stack.url, "k") as stranger, pytest.raises(SetUpError, match="wrong or revoked"):
        stranger.dataset("town")


def test_the_commands_load_no_geo_library():
    code = "import sys, scalewright_cli.client_work; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "pandas", "shapely", "sqlalchemy"}.intersection(loaded)
