"""Where the platform's servers are, from `SCALEWRIGHT_*` environment variables."""

from functools import cache
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, ValidationError
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from scalewright.errors import SetUpError
from scalewright.parameters import words


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="SCALEWRIGHT_", env_ignore_empty=True, frozen=True, hide_input_in_errors=True
    )

    database_url: str = Field(repr=False)
    redis_url: str = Field(repr=False)
    storage_url: str = Field(repr=False)
    # The hosts, each with its port if that is not the usual one, from which files may be fetched.
    fetch_hosts: Annotated[frozenset[str], NoDecode, BeforeValidator(words)] = frozenset()
    task_size: int = Field(40_000, ge=1)  # the most buildings
    shapes_queue: Literal["cpu", "gpu"] = "cpu"  # of the tasks that draw with a shape model
    max_upload_gb: float = Field(50, gt=0)


@cache
def settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        problems = (
            f"SCALEWRIGHT_{str(problem['loc'][0]).upper()}: {problem['msg']}"
            for problem in error.errors()
        )
        raise SetUpError(
            f"{'; '.join(problems)}. Set the variables, or start `scalewright up` first."
        ) from None
