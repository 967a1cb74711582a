"""Seeded buildings with steps in their walls, and views of them."""

import numpy as np
import shapely
from shapely import affinity

from scalewright.generalisation.survey import survey_of
from scalewright.parameters import GeneraliseParameters
from scalewright.resunet.architecture import Architecture
from scalewright.resunet.views import Ground
from scalewright.threads import thread_pool
from tests.support import houses

SLIM = Architecture.of("slim")


def survey(buildings, scale=10_000, operators=None, **others):
    with thread_pool(1) as pool:
        parameters = GeneraliseParameters.parse(scale=scale, operators=operators)
        return survey_of(buildings, parameters, pool, **others)


def view_of(*shapes, architecture=SLIM, **others):
    """Of the first shape."""
    ground = Ground(survey(houses(*shapes), **others), architecture)
    return ground.view(int(np.flatnonzero(ground.survey.footprints.rows == 0)[0]))


def placed(shape, random):
    turned = affinity.rotate(shape, random.uniform(0, 360), (0, 0))
    return affinity.translate(turned, *random.uniform(-5, 5, 2))


def winged(random):
    """A house with a wing, and perhaps a courtyard. No wall is under four metres."""
    length, depth = random.uniform(16, 40, 2)
    wing = shapely.box(0, 0, random.uniform(5, length - 5), depth + random.uniform(4, 12))
    shape = shapely.box(0, 0, length, depth).union(wing).simplify(1e-6)
    return shape.difference(shapely.box(5, 5, 10, 11)) if random.random() < 0.5 else shape


def porched_village(count, seed):
    """Houses with a porch, and the same without."""
    random, pairs = np.random.default_rng(seed), []
    for k in range(count):
        length, depth = random.uniform(8, 13, 2)
        body, x = shapely.box(0, 0, length, depth), random.uniform(1, length - 4)
        both = shapely.GeometryCollection([body.union(shapely.box(x, -2, x + 2.5, 1)), body])
        pairs.append(affinity.translate(placed(both, random), 90 * (k % 8), 90 * (k // 8)).geoms)
    return houses(*(it[0] for it in pairs)), houses(*(it[1] for it in pairs)).drop(columns="id")
