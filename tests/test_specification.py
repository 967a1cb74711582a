from pathlib import Path

import pytest

from scalewright.errors import InputError, SpecificationError
from scalewright.parameters import GeneraliseParameters
from scalewright.specification import Specification, default_toml

EXAMPLES = sorted((Path(__file__).parents[1] / "examples").glob("*.toml"))


def load(tmp_path, text, encoding="utf-8"):
    (tmp_path / "map.toml").write_bytes(text.encode(encoding))
    return Specification.load(tmp_path / "map.toml")


def test_the_printed_default_loads_as_saved_on_windows(tmp_path):
    assert (
        load(tmp_path, default_toml().replace("\n", "\r\n"), "utf-8-sig") == Specification.default()
    )


def test_what_a_file_leaves_out_keeps_its_default(tmp_path):
    legibility = load(tmp_path, "[legibility]\nmin_gap = 0.25").legibility
    assert (legibility.min_gap, legibility.min_side) == (0.25, 0.35)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[legibility]\nmin_gapp = 0.2", "legibility.min_gapp: no such setting"),
        ("[legibility]\nmin_side = 8.75", "legibility.min_side"),
        ("[legibility]\nmin_gap = nan", "legibility.min_gap"),
        ("[legibility]\nmin_wall = 0.5", "at least min_wall"),
        ("[legibility]\nmin_gap = 0,2", "line 2"),
        ("version = 2", "version"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    with pytest.raises(SpecificationError, match=message):
        load(tmp_path, text)


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda it: it.name)
def test_the_examples_load(path):
    assert Specification.load(path) != Specification.default()


@pytest.mark.parametrize("text", ["25000", "1:25,000", "1 : 25 000", "1/25.000", "25K", "1:25'000"])
def test_a_scale_as_people_write_it(text):
    assert GeneraliseParameters.parse(scale=text).scale == 25_000


@pytest.mark.parametrize(
    "values", [{"scale": 25}, {"scale": "1:25,00"}, {"scale": "25k", "operators": "smoothing"}]
)
def test_bad_parameters_are_refused(values):
    with pytest.raises(InputError, match=list(values)[-1]):
        GeneraliseParameters.parse(**values)
