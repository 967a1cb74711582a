import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from shapely import affinity

from scalewright.attribution import study
from scalewright.attribution.studies.boundaries import boundary_test
from scalewright.attribution.studies.conclusions import conclusions
from scalewright.attribution.studies.control import randomised
from scalewright.attribution.studies.gaps import Gap
from scalewright.attribution.studies.tallies import tally
from scalewright.errors import InputError
from scalewright.resunet import Pair
from tests.browsing import HOSTILE, chromium, open_alone
from tests.resunet.copier import copier, hamlet
from tests.resunet.outlines import porched_village


@pytest.fixture(scope="module")
def copied():
    """The copier weighs all the pixels of a whole building alike."""
    return study(hamlet(f"id{HOSTILE}"), model=copier(), samples=6, name=f"maps{HOSTILE}")


@pytest.fixture(scope="module")
def page():
    with chromium() as browser:
        yield browser.new_page()


def case_of(found, number):
    cases = found.bench.cases
    return next(cases[k] for k in cases.shuffled if cases[k].building == f"id{HOSTILE}{number}")


def verdicts(found):
    return {name: it.verdict for name, it in conclusions(found).items()}


def test_the_test_is_one_sided_and_takes_a_holes_edge_for_boundary():
    building, values = np.zeros((2, 20, 20))
    building[2:18, 2:18], building[9:11, 9:11] = 1, 0
    values[:], values[3:17, 3:17], values[8:12, 8:12] = -3, 1, 3
    assert boundary_test(values, building > 0, 1) == pytest.approx(
        {"p": 0, "effect": 1, "ratio": 3}
    )
    assert boundary_test(1 / values, building > 0, 1)["p"] > 0.999
    assert np.isnan(boundary_test(values, building > 0, 8)["p"])


def test_a_model_that_favours_no_boundary_is_reported_so(copied):
    found = json.loads(json.dumps(copied.summary(), allow_nan=False))
    trained = found["boundaries"]["trained"]
    assert trained["marks"] == {"***": 0, "**": 0, "*": 0, "-": 6}
    assert trained["median_ratio"] == pytest.approx(1, abs=0.01)
    assert "holds" not in found["conclusions"]["boundaries"]["verdict"]
    assert "in 0 of 6 buildings" in found["conclusions"]["boundaries"]["text"]
    assert found["completeness"]["trained"]["complete"] == 18
    assert [found["maps"][it] for it in ("buildings", "merged", "with_holes")] == [18, 6, 3]


def test_holes_come_from_all_the_buildings_and_cost_their_edge(copied):
    holes = copied.summary()["holes"]
    assert holes["buildings"] == 3
    assert (holes["iou"], holes["boundary_iou"]) == pytest.approx((15 / 16, 124 / 160))


def test_a_gap_is_merged_or_kept_and_compared_with_ground_as_far_out(copied):
    plain, court, merging, apart = (case_of(copied, k) for k in (0, 1, 2, 4))
    for case, is_merged in [(plain, False), (court, True), (merging, False), (apart, True)]:
        assert Gap.of(case, is_merged=is_merged) is None
    assert Gap.of(apart, is_merged=False).pixels.sum() == 6 * 20
    gap, view = Gap.of(merging, is_merged=True), merging.view
    assert gap.pixels.sum() == 3 * 20
    fading = np.stack(2 * [0.5 ** np.ceil(view.own_distances)])
    assert gap.measures(fading, view.in_reach)["ratio"] == pytest.approx(1)
    assert gap.measures(fading * (1 - 4 * gap.pixels), view.in_reach)["ratio"] == pytest.approx(3)


def test_a_wall_that_moves_less_than_half_a_pixel_is_unchanged(copied):
    plain = case_of(copied, 0)
    for metres, is_unchanged in [(0, True), (0.2, True), (0.3, False)]:
        moved = replace(plain, polygon=affinity.translate(plain.polygon, metres))
        assert moved.scores(1)["is_unchanged"] == is_unchanged


def test_the_cut_at_the_end_of_the_reach_is_no_wall(copied):
    case = replace(case_of(copied, 2))
    vars(case)["probabilities"] = case.truth.astype(np.float32)
    assert case.scores(1)["boundary_iou"] == 1
    # All that is missed lies in the gap and on the neighbour: 8 pixels of two walls.
    assert case_of(copied, 2).scores(1)["boundary_iou"] == pytest.approx(58 / (76 + 16))


def test_the_control_is_seeded_and_its_deepest_block_counts(copied):
    inputs, architecture = case_of(copied, 2).view.inputs, copier().card.architecture
    state = torch.get_rng_state()
    one, same, other = (randomised(architecture, [inputs], seed) for seed in (0, 0, 1))
    assert torch.equal(state, torch.get_rng_state())
    window = torch.from_numpy(inputs)[None]
    with torch.no_grad():
        logits = one(window)
        assert torch.equal(logits, same(window))
        assert not torch.equal(logits, other(window))
        assert 0.1 < logits.std() < 3
        one.bridge.register_forward_hook(lambda *it: 0 * it[-1])
        assert (one(window) - logits).std() > 0.1 * logits.std()


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({}, {"boundaries": "holds", "unchanged": "holds", "control": "holds"}),
        ({"control_p": 1e-9, "control_effect": 0.95}, {"control": "does not hold"}),
        ({"likeness_absolute": 0.9}, {"control": "holds in part"}),
        ({"is_unchanged": False}, {"unchanged": "does not hold"}),
        ({"trained_p": [1e-9, 0.2] * 10}, {"boundaries": "holds in part"}),
        ({"trained_p": 0.9, "trained_effect": 0.3}, {"boundaries": "does not hold"}),
        ({"trained_effect": [0.9] * 12 + [0.3] * 8}, {"boundaries": "inconclusive"}),
        ({"iou": 0.9, "boundary_iou": 0.5}, {"scores": "holds"}),
    ],
)
def test_verdicts_follow_the_findings(copied, columns, expected):
    as_in_paper = copied.tables.samples.iloc[[0] * 20].assign(
        trained_p=[1e-9] * 18 + [0.2] * 2,
        is_unchanged=[False] * 18 + [True] * 2,
        trained_effect=0.9,
        control_p=0.5,
        control_effect=0.5,
        likeness_absolute=0.1,
    )
    found = tally(copied.tables._replace(samples=as_in_paper.assign(**columns)))
    assert verdicts(found).items() >= expected.items()


@pytest.mark.parametrize(
    ("merged", "control", "expected"),
    [(3, 1, "holds"), (3, 4, "holds in part"), (0.5, 1, "does not hold")],
)
def test_gaps_must_beat_open_ground_kept_gaps_and_the_control(copied, merged, control, expected):
    gaps = copied.tables.merged_gaps.assign(control_ratio=control)
    tables = copied.tables._replace(
        merged_gaps=gaps.assign(trained_ratio=merged), kept_gaps=gaps.assign(trained_ratio=1.0)
    )
    assert verdicts(tally(tables))["gaps"] == expected


def test_the_report_stands_alone_shows_every_picture_and_fits_a_phone(copied, page, tmp_path):
    copied.write_report(report := tmp_path / "study.html")
    open_alone(page, report)
    text = page.locator("body").inner_text()
    assert f"maps{HOSTILE}" in text
    assert f"Building id{HOSTILE}" in text
    for it in copied.summary()["conclusions"].values():
        assert it["text"] in text
    table = page.get_by_role("table", name="by significance")
    assert table.locator("td:nth-child(2)").all_inner_texts() == ["89", "4", "2", "5"]
    assert table.locator("td:nth-child(3)").all_inner_texts() == ["0", "0", "0", "6"]
    assert page.evaluate("[...document.images].every(it => it.naturalWidth > 0 && it.alt)")
    galleries = page.locator(".gallery").all()
    assert [it.locator("figure").count() for it in galleries] == [5, 5, 3, 5]
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_section_without_cases_says_so(page, tmp_path):
    found = study(Pair(*porched_village(2, 0)), model=copier(), d=30)
    found.write_report(report := tmp_path / "study.html")
    open_alone(page, report)
    text = page.locator("body").inner_text()
    for words in ("has an interior", "has a hole", "merges no buildings", "only 2 redrawn"):
        assert words in text
    assert page.locator(".claims .not-tested").count() == 5


def test_a_seed_fixes_the_buildings_and_the_figures():
    pair = Pair(*porched_village(20, 1))
    one, same, other = (study(pair, samples=1, seed=it).tables.samples for it in (0, 0, 1))
    pd.testing.assert_frame_equal(one, same)
    assert one["building"].item() != other["building"].item()
    assert one["trained_error"].item() < 0.02
    assert abs(one["likeness_signed"].item()) < 0.5


@pytest.mark.parametrize("options", [{"samples": 0}, {"samples": 10**6}, {"d": 0}, {"seed": -1}])
def test_absurd_options_are_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        study(hamlet(), **options)
