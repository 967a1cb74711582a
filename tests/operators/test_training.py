import json
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import safetensors.numpy

from scalewright.errors import InputError, OutputError
from scalewright.lineage import LABELS
from scalewright.operators import OperatorModel, train
from scalewright.operators.lessons import Lesson, groups_of
from scalewright.operators.scores import matthews_by_label
from scalewright.threads import thread_pool
from tests.operators.estates import estate, relabelled, trees
from tests.support import DATA


def answers(model, labels):
    with thread_pool(1) as pool:
        return model.probabilities(labels.survey(pool), pool)


def scores(model, labels):
    return matthews_by_label(labels.truth(), model.decisions(answers(model, labels)))


def same_weights(one, other):
    return all(np.array_equal(it, other.tensors[name]) for name, it in one.tensors.items())


@cache
def brief():
    return train(estate(1), epochs=4)


def test_a_few_hundred_labels_teach_a_sharp_rule_and_a_rule_about_roads():
    learnt = scores(train(estate(1), start_from=OperatorModel.load(), epochs=8), estate())
    assert learnt["enlargement"] > 0.9
    assert learnt["displacement"] > 0.7


def test_without_roads_it_cannot_learn_the_rule_about_roads():
    model = train(estate(1), epochs=4, use_roads=False)
    assert scores(model, estate())["displacement"] < scores(brief(), estate())["displacement"] - 0.2


def test_the_seed_decides_the_model():
    assert same_weights(train(estate(1), epochs=4), brief())
    assert not same_weights(train(estate(1), epochs=4, seed=1), brief())


def test_an_interrupted_training_resumes_to_the_very_same_model(tmp_path):
    rounds = []

    def interrupt(stage, share, ended):
        rounds.extend([ended] if ended else [])
        if ended and len(rounds) == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(estate(1), epochs=4, checkpoints=tmp_path, progress=interrupt)
    resumed = train(estate(1), epochs=4, checkpoints=tmp_path, progress=interrupt)
    assert [it.epochs for it in rounds] == [1, 2, 3, 4]
    assert same_weights(resumed, brief())
    other_labels = train(estate(2), epochs=4, checkpoints=tmp_path)
    assert same_weights(other_labels, train(estate(2), epochs=4))


def test_a_budget_of_processor_time_ends_a_training():
    assert train(estate(1), epochs=10_000, cpu_minutes=0.005).card.history[-1].epochs < 100


def test_no_block_is_on_both_sides_of_the_split():
    with thread_pool(1) as pool:
        lesson = Lesson.of(estate(), 0, pool)
    blocks = groups_of(lesson.survey)
    assert len(lesson.validation_rows)
    assert not set(blocks[lesson.training_rows]) & set(blocks[lesson.validation_rows])


def test_an_operator_without_labels_is_not_covered_and_one_class_is_learnt():
    model = train(relabelled(estate(1), elimination=None, aggregation=False), epochs=2)
    probabilities = answers(model, estate())
    assert "elimination" not in model.card.thresholds
    assert np.isnan(probabilities[:, LABELS.index("elimination")]).all()
    assert not model.decisions(probabilities)[:, LABELS.index("aggregation")].any()


def test_tiny_and_empty_places_may_be_among_the_labels():
    few = {str(n): replace(estate(), buildings=estate().buildings[:n]) for n in (0, 1, 2)}
    model = train({"town": estate(1), **few}, epochs=1)
    assert [sum(it.origins.values()) for it in model.card.taught] == [256, 0, 1, 2]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"labels": replace(estate(), buildings=estate().buildings[:9])}, "at least 20"),
        ({"kind": "forest"}, "kind"),
        ({"epochs": 0}, "epochs"),
        ({"start_from": trees}, "cannot start from"),
    ],
)
def test_what_cannot_be_trained_is_explained(options, message):
    options = {name: it() if callable(it) else it for name, it in options.items()}
    with pytest.raises(InputError, match=message):
        train(**{"labels": estate()} | options)


def test_a_saved_model_gives_the_same_answers_and_is_not_overwritten(tmp_path):
    brief().save(path := tmp_path / "style.safetensors")
    loaded = OperatorModel.load(path)
    assert loaded.card == brief().card
    assert (answers(loaded, estate()) == answers(brief(), estate())).all()
    with pytest.raises(OutputError, match="already exists"):
        brief().save(path)


def test_what_is_not_a_model_is_refused(tmp_path):
    brief().save(path := tmp_path / "style")
    content, key = path.read_bytes(), "scalewright.operators"
    later = json.dumps({"format_version": 2})
    for data, message in [
        (b"", "damaged"),
        (content[:-999], "damaged"),
        (b"\x80\x04K\x01.", "damaged"),
        (safetensors.numpy.save({"weight": np.zeros(3)}), "not a model"),
        (safetensors.numpy.save({}, {key: later}), "later release"),
    ]:
        path.write_bytes(data)
        with pytest.raises(InputError, match=message):
            OperatorModel.load(path)
    with pytest.raises(InputError, match="no model file"):
        OperatorModel.load(tmp_path / "absent")


def test_a_model_of_format_1_answers_as_it_did_and_can_be_fine_tuned():
    model = OperatorModel.load(DATA / "model_v1.safetensors")
    expected = np.load(DATA / "model_v1_answers.npy")
    assert np.abs(answers(model, estate()) - expected).max() < 1e-3
    assert train(estate(), start_from=model, epochs=1).card.started_from[0].thresholds
