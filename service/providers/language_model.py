"""Connect a project to the server's language model endpoint."""

from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from perc.llm.prompt import Prompt, PromptTemplate
from perc.llm.replies import PermanentModelError
from perc.model.inputs import Pair
from service.context import Context
from service.datasets import media, records
from service.models import ModelOptions, Project

if TYPE_CHECKING:
    from perc.llm.client import ModelClient

MISSING_URL_MESSAGE = "Set PERC_MODEL_URL on the server to use a language model."


def get_host(context: Context) -> str | None:
    url = context.settings.model_url
    return url and urlsplit(url).hostname


def create_client(context: Context, options: ModelOptions) -> "ModelClient":
    from perc.llm.client import ModelClient  # imports `openai`, which takes a second

    settings = context.settings
    if settings.model_url is None:
        raise PermanentModelError(MISSING_URL_MESSAGE)
    return ModelClient(
        settings.model_url,
        options.name,
        api_key=settings.model_api_key.get_secret_value(),
        max_output_tokens=options.max_output_tokens,
        timeout=settings.model_timeout,
    )


def build_prompts(context: Context, project: Project, pairs: Iterable[Pair]) -> list[Prompt | None]:
    """The only path from records to the model. It reads `project.visible_columns` and nothing else."""
    assert project.model
    load_image = partial(media.read_image, context, project.id) if project.model.images else None
    template = PromptTemplate(project.question, project.instructions, load_image)
    prompts = []
    for pair in pairs:
        cells = records.load_visible_cells(context, project, pair)
        left, right = (dict(zip(project.visible_columns, cells.get(n, ()), strict=False)) for n in pair)
        prompts.append(template.build_prompt(left, right))
    return prompts
