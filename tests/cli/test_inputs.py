from importlib.resources import files

import pytest

from scalewright.errors import InputError
from scalewright_cli.inputs import BarrierFile, InputFiles


@pytest.mark.parametrize("name", ["rail.gpkg", "a=b.gpkg", "12:30.gpkg"])
@pytest.mark.parametrize(("ending", "layer"), [("=0.6", None), (":main=0,6mm", "main")])
def test_barriers_are_parsed_whatever_the_file_is_called(tmp_path, name, ending, layer):
    path = tmp_path / name
    path.touch()
    assert BarrierFile.parse(f"{path}{ending}") == (path, layer, 0.6)


@pytest.mark.parametrize("text", ["rail.gpkg", "0.6", "rail.gpkg=wide", "rail.gpkg=-1", "a=nan"])
def test_a_barrier_needs_a_file_and_a_width(text):
    with pytest.raises(InputError, match="WIDTH_MM"):
        BarrierFile.parse(text)


def test_only_openstreetmap_brings_its_roads_unasked(street, tmp_path):
    assert InputFiles(tmp_path / "town.gpkg").read().roads is None
    assert len(InputFiles(files("scalewright_cli") / "sample/kotka.osm.pbf").read().roads) == 331
