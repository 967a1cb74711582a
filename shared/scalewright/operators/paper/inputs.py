"""Batches of the networks' inputs. What a scene's buildings share is built once, on demand."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from torch_geometric.data import HeteroData

from scalewright.geometry.vectors import Indices
from scalewright.operators.paper.graphs import BlockGraph, graph_of
from scalewright.operators.paper.networks import NODE_FEATURES, RELATIONS
from scalewright.operators.paper.rasters import BlockRaster
from scalewright.operators.paper.scenes import Scenes

# A graph takes about 10 kB. A raster takes 1 MB, and is cheap beside the network that reads it.
_KEPT_GRAPHS = 30_000
_KEPT_RASTERS = 2
_KEPT_SCENES = 512


class Inputs:
    """A sample is a row of three numbers: its town, its scene, and its place in that."""

    def __init__(self, towns: Sequence[Scenes]) -> None:
        self._towns = towns
        scene = lru_cache(_KEPT_SCENES)(lambda town, number: towns[town][number])
        self._raster = lru_cache(_KEPT_RASTERS)(lambda *key: BlockRaster(scene(*key)))
        self._graph = lru_cache(_KEPT_GRAPHS)(lambda *key: graph_of(scene(*key)))

    def samples(self, town: int, rows: Indices) -> Indices:
        scenes = self._towns[town]
        return np.c_[np.full(len(rows), town), scenes.numbers[rows], scenes.positions[rows]]

    def of(self, samples: Indices, modalities: Sequence[str]) -> list[Any]:
        return [
            self.rasters(samples) if it == "raster" else self.graphs(samples) for it in modalities
        ]

    def rasters(self, samples: Indices) -> torch.Tensor:
        rasters = [self._raster(*key).around(focal) for *key, focal in samples.tolist()]
        return torch.from_numpy(np.stack(rasters))

    def graphs(self, samples: Indices) -> HeteroData:
        return heterogeneous([self._graph(*key) for *key, _ in samples.tolist()], samples[:, 2])


def heterogeneous(graphs: Sequence[BlockGraph], focals: Indices) -> HeteroData:
    """The graphs as one, with a focal node for each, in order.

    PyG's own batching would cost more than the network does.
    """
    firsts = np.cumsum([0, *(len(it.buildings) for it in graphs)])
    shifted = (
        it._replace(links=it.links + first, road_owners=it.road_owners + first)
        for it, first in zip(graphs, firsts, strict=False)
    )
    whole = BlockGraph(*map(np.concatenate, zip(*shifted, strict=True)))
    is_focal = np.zeros(firsts[-1], bool)
    is_focal[firsts[:-1] + focals] = True

    batch = HeteroData()
    batch["focal"].x = torch.from_numpy(whole.buildings[is_focal])
    batch["context"].x = torch.from_numpy(whole.buildings[~is_focal])
    batch["road"].x = torch.from_numpy(whole.roads)
    _add_edges(batch, whole, is_focal)
    return batch


def _add_edges(batch: HeteroData, graph: BlockGraph, is_focal: np.ndarray) -> None:
    # Here the road nodes are numbered on from the buildings.
    to_roads = np.c_[graph.road_owners, len(is_focal) + np.arange(len(graph.roads))]
    edges = np.concatenate([graph.links, to_roads, to_roads[:, ::-1]])
    lengths = np.concatenate([graph.link_lengths, graph.road_lengths, graph.road_lengths])
    types = np.append(np.where(is_focal, 0, 1), np.full(len(graph.roads), 2))
    is_of_type = {name: types == k for k, name in enumerate(NODE_FEATURES)}
    within_type = np.choose(types, [it.cumsum() - 1 for it in is_of_type.values()])
    for relation in RELATIONS:
        is_own = is_of_type[relation[0]][edges[:, 0]] & is_of_type[relation[2]][edges[:, 1]]
        batch[relation].edge_index = torch.from_numpy(within_type[edges[is_own]].T.copy())
        batch[relation].edge_attr = torch.from_numpy(lengths[is_own, None])
