from dataclasses import replace

import pytest

from scalewright.errors import OutputError
from scalewright.lineage import LABELS
from scalewright.operators import OperatorModel, evaluate
from tests.browsing import HOSTILE, chromium, open_alone
from tests.operators.estates import estate, relabelled, trees


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def evaluation():
    """All that a user can name has a hostile name."""
    card = trees().card
    card = card.model_copy(
        update={
            "taught": (card.taught[0].model_copy(update={"name": f"taught{HOSTILE}"}),),
            "history": tuple(it.model_copy(update={"stage": HOSTILE}) for it in card.history),
            "started_from": (card,),
        }
    )
    ids = [f"id{HOSTILE}{k}" for k in range(len(estate().buildings))]
    labels = relabelled(estate(), source_id=ids, origin=f"origin{HOSTILE}")
    models = {
        f"model{HOSTILE}": OperatorModel(card, trees().tensors),
        "blind": trees(False),
        "four": trees(covers_elimination=False),
    }
    return evaluate({f"file{HOSTILE}": replace(labels, notes=(f"note{HOSTILE}",))}, models)


@pytest.fixture(scope="module")
def report(evaluation, tmp_path_factory):
    evaluation.write_report(path := tmp_path_factory.mktemp("report") / "report.html")
    return path


@pytest.fixture
def page(browser):
    page = browser.new_page()
    yield page
    page.close()


def test_it_shows_the_summary_and_every_picture(page, report, evaluation):
    page.goto(report.as_uri())
    first = " ".join(page.locator("table").first.inner_text().split())
    for name, it in evaluation.summary()["protocols"]["paper"]["models"].items():
        assert f"{name} {it['mean_mcc']:.2f}" in first
    for title in ("Thresholds", "combination", "block area", "Urban", "without roads", "Models"):
        assert page.get_by_role("table", name=title).count() == 1
    # Three curves for each operator, the combinations, and each model's loss.
    drawn = page.evaluate("[...document.images].map(it => it.naturalWidth > 0 && it.alt != '')")
    assert drawn == [True] * (3 * len(LABELS) + 1 + 3)
    assert page.locator(".maps figure").count() == 4 * len(LABELS)
    assert page.locator(".maps .focal").first.bounding_box()["width"] > 3


def test_it_asks_for_nothing_and_names_stay_text(page, report):
    open_alone(page, report)
    text = page.locator("body").inner_text()
    for what in ("file", "model", "taught", "id", "origin", "note"):
        assert what + HOSTILE in text


def test_it_fits_a_phone(page, report):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(report.as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.locator(".scroll").first.evaluate("it => it.scrollWidth == it.clientWidth")


@pytest.mark.parametrize(
    "labels",
    [
        relabelled(estate(), **dict.fromkeys(LABELS, False)),
        relabelled(estate(), **dict.fromkeys(LABELS[:4]), elimination=True),
        replace(estate(), buildings=estate().buildings[:1], roads=estate().roads[:0]),
    ],
)
def test_labels_that_define_no_score_say_so(page, labels, tmp_path):
    evaluate(labels, trees()).write_report(tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    assert "cannot rank" in page.locator(".verdict").inner_text()
    assert "undefined" in page.locator("table").first.inner_text()


def test_a_report_replaces_nothing_unasked(evaluation, report):
    with pytest.raises(OutputError, match="already exists"):
        evaluation.write_report(report)
    with pytest.raises(OutputError, match=r"must end in \.html"):
        evaluation.write_report(report.with_suffix(".pdf"))
