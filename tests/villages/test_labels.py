import re
from pathlib import Path

import pandas as pd
import pytest

from benchmarks import reference
from scalewright.errors import InputError
from scalewright.files import write_table
from scalewright.villages.labels import labels_in, matched_labels, read_labels
from scalewright.villages.styles.classifying import classify
from scalewright.villages.styles.fitting import fit
from tests.villages.made_up import made_up_features, made_up_labels

CLEAN = "village_id,style\na,Château\nb,Row house\nc,Row house\n"
MEANT = {"a": "Château", "b": "Row house", "c": "Row house"}
UC_MERCED = reference.FOLDER / "data" / "imagery" / "ucmerced_styles"


@pytest.fixture
def read(tmp_path):
    def read(text: str, encoding: str = "utf-8", **columns: str) -> dict[str, str]:
        (path := tmp_path / "labels.csv").write_bytes(text.encode(encoding))
        return read_labels(path, **columns).to_dict()

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(("separator", "end"), [(",", "\n"), (";", "\r\n"), ("\t", "\r")])
def test_any_separator_and_encoding(read, encoding, separator, end):
    assert read(CLEAN.replace(",", separator).replace("\n", end), encoding) == MEANT


@pytest.mark.parametrize(
    "text",
    [
        f"Survey of styles, 2026\n,,\n\n{CLEAN},\n\n",
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN + CLEAN,
        CLEAN + "d,\ne\nf,N/A\ng, ? \n",
        CLEAN.replace("village_id", "Dorf"),
        ", Village ID , STYLE \n, a ,Cha\u0302teau\n,b,Row\xa0 house \n,c,ROW-HOUSE.\n",
        '"Class","note, if any","ID"\nChâteau,"two\nlines",a\nRow house,,b\n"Row house",,c',
    ],
)
def test_a_file_as_people_leave_it(read, text):
    assert read(text) == MEANT


def test_styles_in_any_script(read):
    names = ["客家", "Łódź", "деревня", "قرية", "🏠→★ ½"]
    for name in names:
        assert read(f"id,style\n1,{name}") == {"1": name}


def test_columns_can_be_named(read):
    text = "id,code,style,roof\n1,a,Row,flat\n"
    assert read(text, id_column="Code", style_column="Roof") == {"a": "flat"}
    with pytest.raises(InputError, match="first row like: ref,style"):
        read(text, id_column="ref")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no header"),
        ("a,Row\nb,Tower\n", "first row like: village_id,style"),
        ("id,style\n1,\n", "no labels"),
        ("id,style,Style\n1,a,b\n", "two columns named style"),
        (CLEAN + ",Tower\n", "Line 5 of"),
        (CLEAN + "d,Row, old\n", "more cells than the header"),
        (CLEAN + 'd,"Row\ne,Tower\n', "Cannot read line 5"),
        (CLEAN + "a,Tower\n", "a (Château and Tower)"),
        (CLEAN + "d," + "long " * 30, "over 100 characters"),
    ],
)
def test_an_unclear_file_is_refused_with_the_cause(read, text, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        read(text)


def test_what_is_not_text_is_refused(read, tmp_path):
    with pytest.raises(InputError, match="Save it as CSV UTF-8"):
        read("id,style\n1,客家围屋\n2,广府\n", "gbk")
    with pytest.raises(InputError, match="Cannot read"):
        read_labels(tmp_path / "missing.csv")


def test_a_column_of_the_villages():
    villages = pd.DataFrame({"village_id": list("abcd"), "Type": [1, None, 2, 1], "none": None})
    assert labels_in(villages, "type").to_dict() == {"a": "1", "c": "2", "d": "1"}
    with pytest.raises(InputError, match="They have: village_id, Type"):
        labels_in(villages, "style")
    with pytest.raises(InputError, match="is empty"):
        labels_in(villages, "none")


IDS = ["007", "12", "1234", "01", "001", "Old Mill", "a/x", "b/x", "y.jpg", "y.png", "way/9"]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        *[(it, it) for it in IDS],
        *[(7, "007"), (12.0, "12"), ("12,00", "12"), ("1,234", "1234"), ("9", "way/9")],
        *[(" old  MILL", "Old Mill"), ("images/Old Mill.JPG", "Old Mill")],
        *[("C:\\chips\\b\\x.png", "b/x"), ("chips/y.png", "y.png")],
    ],
)
def test_an_id_finds_its_village(typed, meant):
    assert matched_labels(pd.Series({typed: "Row"}), IDS).to_dict() == {meant: "Row"}


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ({"1": "Row"}, "any of the villages 01, 001"),
        ({"x": "Row"}, "any of the villages a/x, b/x"),
        ({"12": "Row", "c/x": "Row", "node/9": "Row"}, "2 of the 3 labels: c/x, node/9"),
        ({"1.23457E+11": "Row"}, "spreadsheet has rounded"),
        ({"7": "Row", "007": "Tower"}, "007 (Row and Tower)"),
    ],
)
def test_an_id_is_neither_guessed_nor_dropped(labels, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        matched_labels(pd.Series(labels), IDS)


@pytest.mark.parametrize("saved", [{}, {"sep": ";", "decimal": ",", "float_format": "%.2f"}])
def test_our_own_table_gives_back_labels_and_corrections_but_no_guesses(tmp_path, saved):
    features = made_up_features(60, styles=("=SUM(A1)", "style", "Row house"))
    labels = made_up_labels(features, 4)
    result = classify(features, fit(features, labels, resamples=5))
    write_table(result.villages, path := tmp_path / "villages.csv", layer="villages")
    assert read_labels(path).to_dict() == labels.to_dict()

    table = pd.read_csv(path, index_col="village_id")
    new, wrong, novel = table.index[table["label"].isna() & table["style"].eq("style")][:3]
    table.loc[new, "label"] = "style"
    table.loc[[wrong, novel], "style"] = ["row house", "Tower"]
    table.to_csv(path, **saved)
    edits = {new: "style", wrong: "Row house", novel: "Tower"}
    assert read_labels(path).to_dict() == labels.to_dict() | edits

    table.drop(columns="p_Row house", index=[wrong, novel]).to_csv(path, **saved)
    assert read_labels(path).to_dict() == labels.to_dict() | {new: "style"}


@pytest.mark.skipif(not UC_MERCED.is_dir(), reason="needs the reference data; see docs/figures.md")
def test_uc_merced_as_it_comes():
    ids = [it.stem for it in Path(UC_MERCED, "images").iterdir()]
    labels = matched_labels(read_labels(UC_MERCED / "labels.csv"), ids)
    assert labels.to_dict() == {it: it[:-2] for it in ids}
