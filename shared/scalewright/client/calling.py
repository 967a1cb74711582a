"""What the client's methods share: a connection, and the forms in which requests name things."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import quote
from uuid import UUID, uuid4

from scalewright.api import Dataset, Job, LabelSet, ModelVersion
from scalewright.client.credentials import find_credentials
from scalewright.client.transport import Transport
from scalewright.errors import InputError

if TYPE_CHECKING:
    from scalewright import Specification

JobLike = Job | UUID | str
DatasetLike = Dataset | UUID | str  # a name means its latest edition
LabelSetLike = LabelSet | UUID | str
ModelLike = ModelVersion | UUID | str  # NAME@VERSION, a name for its latest version, or "shipped"
Named = JobLike | DatasetLike | LabelSetLike | ModelLike
Barriers = Iterable[tuple[DatasetLike, float]]  # each with its width in map millimetres

_PAGE = 1_000


class Caller:
    def __init__(
        self, url: str | None = None, key: str | None = None, *, patience: float = 300
    ) -> None:
        self.url, key = find_credentials(url, key)
        self._transport = Transport(self.url, key, patience)
        self._call = self._transport.call

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._transport.http.close()

    def _start(self, path: str, inputs: Mapping[str, Any], idempotency_key: str | None) -> Job:
        answer = self._call("POST", path, json=inputs, headers=idempotent(idempotency_key))
        return Job.model_validate_json(answer.content)

    def _pages(self, path: str, **filters: Any) -> Iterator[Any]:
        # Not by its links, which could lead the key to another address.
        for offset in range(0, 2**31, _PAGE):
            parameters = filters | {"limit": _PAGE, "offset": offset}
            yield (page := self._call("GET", path, params=parameters).json())
            if not any(link["rel"] == "next" for link in page["links"]):
                return

    def _fetch(self, folder: str, names: Mapping[Path, str], *, overwrite: bool) -> list[Path]:
        """Download each file by its name on the platform, all or none."""
        from scalewright.files.destination import staging

        with staging(list(names), overwrite=overwrite) as scratch:
            for file, name in names.items():
                download = partial(self._download, f"{folder}/files/{name}", scratch / file.name)
                self._transport.retrying(download)
        return list(names)

    def _download(self, path: str, target: Path) -> None:
        with self._transport.http.stream("GET", path) as answer, target.open("wb") as file:
            file.writelines(self._transport.checked(answer).iter_bytes())


def id_of(thing: Named) -> str:
    return str(thing if isinstance(thing, UUID | str) else thing.id)


def path_of(kind: str, thing: Named) -> str:
    return f"/{kind}/{quote(id_of(thing), safe='').replace('.', '%2E')}"


def listed(words: Iterable[str] | str | None) -> list[str] | str | None:
    return words if words is None or isinstance(words, str) else list(words)


def given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def map_inputs(
    scale: int | str | None,
    roads: DatasetLike | None,
    barriers: Barriers | None,
    specification: "Specification | None",
) -> dict[str, Any]:
    lines = [{"features": id_of(it), "width_mm": width} for it, width in barriers or ()]
    return given(
        scale=scale,
        roads=roads and id_of(roads),
        barriers=None if barriers is None else lines,
        specification=specification and specification.model_dump(mode="json"),
    )


def idempotent(key: str | None) -> dict[str, str]:
    if key is not None and not (key.strip() and key.isascii() and key.isprintable()):
        raise InputError("An idempotency key is up to 200 printable ASCII characters.")
    return {"Idempotency-Key": (key or uuid4().hex).strip()}
