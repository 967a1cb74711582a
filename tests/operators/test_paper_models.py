"""The paper's networks, and how they are trained."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from scalewright import Specification
from scalewright.errors import InputError
from scalewright.lineage import LABELS
from scalewright.operators import Labels, OperatorModel, train
from scalewright.operators.labels import drawn_roads
from scalewright.operators.paper.networks import OPERATORS, Classifier, GraphTrunk, Heads
from scalewright.operators.paper.resampling import MOST_COPIES, resampled
from scalewright.operators.paper.thresholds import threshold_of
from scalewright.threads import thread_pool
from tests.support import box, houses, streets


def village(blocks, seed=0):
    """Blocks of a large house and a small one, which alone is enlarged."""
    random = np.random.default_rng(seed)
    sides = random.permuted(np.tile([7, 20], (blocks, 1)), axis=1).ravel()
    shapes = [box(40 * k + 9, random.uniform(8, 20), it, it) for k, it in enumerate(sides)]
    rings = [box(80 * k, 0, 80, 50).exterior.coords for k in range(blocks)]
    labels = dict.fromkeys(LABELS, False) | {"enlargement": sides < 10, "typification": None}
    buildings = houses(*shapes, source_id=range(len(shapes)), origin="engine", **labels)
    roads, _ = drawn_roads(buildings, streets(*rings), (), 25_000, Specification.default())
    return Labels(buildings.astype(dict.fromkeys(LABELS, "boolean")), roads, 25_000)


def probabilities(model, labels, *batches):
    with thread_pool(1) as pool:
        survey = labels.survey(pool)
        return np.concatenate([model.probabilities(survey, pool, np.array(it)) for it in batches])


def size_of(network):
    return sum(it.numel() for it in network.parameters())


@pytest.fixture(scope="module")
def models():
    labels = village(10)
    raster, graph = (train(labels, kind=kind, epochs=1) for kind in ("raster", "graph"))
    fused = train(labels, kind="fused", epochs=2, start_from=[raster, graph])
    return {"raster": raster, "graph": graph, "fused": fused}


def test_the_networks_have_the_papers_sizes():
    fused = Classifier("fused")
    assert size_of(fused.trunks["raster"]) == 2_469_696
    assert fused.trunks["raster"](torch.zeros(1, 3, 256, 256)).shape == (1, 256 * 7 * 7)
    assert size_of(fused.heads) == 4 * ((256 * 7 * 7 + 128 + 1) * 128 + 129)
    assert [len(it.convs) for it in fused.trunks["graph"].layers] == [7, 7, 2]
    assert size_of(fused.trunks["graph"].layers[1]) == 7 * (2 * 128 * 128 + 128)


def test_fused_heads_start_by_answering_as_the_graphs_do():
    narrow, wide = Heads(GraphTrunk.width).eval(), Heads(GraphTrunk.width + 50).eval()
    wide.start_as(narrow)
    embeddings = torch.rand(3, GraphTrunk.width + 50)
    assert torch.allclose(wide(embeddings), narrow(embeddings[:, 50:]), atol=1e-6)


def test_resampling_evens_out_the_combinations_within_a_limit():
    truth = np.repeat([[0, 0], [1, 0], [1, np.nan], [1, 1]], [290, 60, 48, 2], axis=0)
    copies = np.bincount(resampled(truth, np.random.default_rng(0)), minlength=400)
    common, middling, unknown, rare = np.split(copies, [290, 350, 398])
    assert [it.sum() for it in (common, middling, unknown)] == [100, 100, 100]
    assert common.max() == middling.min() == 1
    assert rare.tolist() == [MOST_COPIES] * 2


def test_a_threshold_is_between_the_best_of_the_two_curves():
    # Youden's J is highest at 0.5, which finds all three; F1 at 0.8, which raises no alarm.
    scores = np.array([0.9, 0.8, 0.7, 0.65, 0.6, 0.5, *np.linspace(0, 0.4, 20), 0.99])
    truth = np.array([1, 1, 0, 0, 0, 1, *[0] * 20, np.nan])
    assert threshold_of(truth, scores) == pytest.approx(0.65)
    assert threshold_of(np.ones(3), scores[:3]) == 0.5


@pytest.mark.parametrize("kind", ["raster", "graph", "fused"])
def test_a_saved_model_predicts_alike_together_and_one_by_one(kind, models, tmp_path):
    models[kind].save(tmp_path / "model.safetensors")
    loaded, labels = OperatorModel.load(tmp_path / "model.safetensors"), village(2, seed=1)
    together = probabilities(models[kind], labels, [3, 0, 2])
    one_by_one = probabilities(loaded, labels, [3], [0], [2])
    assert one_by_one == pytest.approx(together, abs=2e-4, nan_ok=True)
    assert set(loaded.card.thresholds) == set(OPERATORS) - {"typification"}
    assert np.isnan(together).any(axis=0).tolist() == [False, False, True, False, True]


def test_fusion_leaves_both_trunks_as_they_were(models):
    fused = models["fused"]
    trunks = {name: it for name, it in fused.tensors.items() if ".trunk." in name}
    assert {name.split(".")[0] for name in trunks} == {"raster", "graph"}
    assert all(
        (models[name.split(".")[0]].tensors[name] == it).all() for name, it in trunks.items()
    )
    assert {it.stage for it in fused.card.history} == {"fused"}
    assert fused.tensors["fused.heads.0.0.weight"][:, : -GraphTrunk.width].any()


def test_fusion_first_trains_a_trunk_that_it_lacks(models):
    fused = train(village(10), kind="fused", epochs=1, start_from=models["raster"])
    assert [it.stage for it in fused.card.history] == ["graph", "fused"]
    # With the same seed, that is the very graph model.
    name = "graph.trunk.layers.0.convs.<road___to___focal>.lin_l.weight"
    assert (fused.tensors[name] == models["graph"].tensors[name]).all()


def test_a_graph_model_learns_a_rule_and_without_roads_ignores_a_dead_end(models):
    model, unseen = train(village(60), kind="graph", epochs=15, use_roads=False), village(10, 1)
    said = probabilities(model, unseen, range(20))
    assert ((said[:, 0] > 0.5) == unseen.buildings["enlargement"]).all()

    roads = unseen.roads.copy()
    roads.loc[len(roads)] = [0.5, streets([(0, 45), (75, 45)]).geometry[0]]
    changed = replace(unseen, roads=roads)
    assert probabilities(model, changed, [0])[0, 0] == pytest.approx(said[0, 0], abs=2e-4)
    before, after = (probabilities(models["graph"], it, [0])[0, 0] for it in (unseen, changed))
    assert before != after


def test_eliminated_buildings_teach_nothing():
    labels = village(10)
    with pytest.raises(InputError, match="not eliminated"):
        train(replace(labels, buildings=labels.buildings.assign(elimination=True)), kind="graph")
