"""From the files of two maps of one area to what the library takes."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import geopandas as gpd

from scalewright.files import is_result, read_layer, read_result, result_paths
from scalewright.result import Result
from scalewright.resunet.pairs import Pair
from scalewright_cli.inputs import InputFiles
from scalewright_cli.progress import mention_compiling


@dataclass(frozen=True)
class PairFiles:
    source: InputFiles
    target: Path
    target_layer: str | None = None
    id_column: str | None = None
    key: str | None = None
    use_keys: bool = True

    @property
    def name(self) -> str:
        return f"{self.source.buildings.name} to {self.target.name}"

    def paths(self) -> list[Path]:
        targets = result_paths(self.target) if self._is_ours else [self.target]
        return [*self.source.paths(), *targets]

    def read(self) -> Pair:
        inputs = self.source.read(self.id_column)
        target = self._read_target()
        if not (self._is_ours and self.use_keys):
            mention_compiling("scalewright.matching.measuring")
        return Pair(
            inputs.buildings,
            target,
            roads=inputs.roads,
            barriers=inputs.barriers,
            # Without one, a result's own specification holds.
            specification=inputs.specification if self.source.specification else None,
            id_column=self.id_column,
            key=self.key,
            use_keys=self.use_keys,
        )

    def _read_target(self) -> gpd.GeoDataFrame | Result:
        if self._is_ours:
            return read_result(self.target)
        return read_layer(
            self.target, "target", layer=self.target_layer, crs=self.source.crs, id_column=self.key
        )

    @cached_property
    def _is_ours(self) -> bool:
        return self.target_layer in (None, "buildings") and is_result(self.target)
