"""Finds the local judge's model in a folder, or downloads it once."""

import io
import logging
import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from quality_pipeline.errors import QualityError
from quality_pipeline.progress import Progress

if TYPE_CHECKING:
    from quality_pipeline.scoring.backends.local.entailment import EntailmentModel

FILES = ("config.json", "tokenizer.json", "model.safetensors")
_LARGE_FILE = 20 * 2**20
_REPORTS = 10


class ModelError(QualityError):
    """The model cannot be had. The message says what to do."""


def open_model(
    name: str, project: Path, progress: Progress, *, download: bool = True
) -> "EntailmentModel":
    """`name` is a folder, from the project's, or else a model's name at Hugging Face."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    try:
        from quality_pipeline.scoring.backends.local.entailment import loaded_model

        folder = project / Path(name).expanduser()
        if not folder.is_dir() and not name.startswith((".", "/", "~")) and name.count("/") == 1:
            folder = _from_hub(name, progress, download)
        if missing := [file for file in FILES if not (folder / file).is_file()]:
            raise ModelError(f"[judge] local_model: there is no {missing[0]} in {folder}.")
        return loaded_model(folder)
    except ImportError as error:
        raise ModelError(
            f'provider = "local" needs the extra [local], of which {error.name} is missing. '
            'Install the package again with it, as in `pip install ".[local]"`.'
        ) from None
    except ModelError:
        raise
    except Exception as error:  # each library has errors of its own for a file that it cannot read
        raise ModelError(
            f"[judge] local_model: {name} cannot be used: {_first_line(error)}"
        ) from None


def _from_hub(name: str, progress: Progress, download: bool) -> Path:
    from huggingface_hub import hf_hub_download
    from tqdm import tqdm

    class Report(tqdm):  # type: ignore[misc]
        """A line for each tenth of a large file, which suits a terminal and a log alike."""

        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options | {"file": io.StringIO(), "disable": False})

        def update(self, n: float = 1) -> None:
            before, total = self.n, self.total or 0
            self.n += n
            if total > _LARGE_FILE and (
                not before or before * _REPORTS // total < self.n * _REPORTS // total
            ):
                progress.echo(
                    f"Downloading {name}: {self.n / total:.0%} of {total / 1e6:,.0f} MB\n"
                )

    def fetch(**options: Any) -> Path:
        paths = [hf_hub_download(name, file, **options) for file in FILES]
        return Path(paths[0]).parent

    with suppress(OSError):  # once it is there, nothing asks the network
        return fetch(local_files_only=True)
    if not download:
        raise ModelError(f"{name} has not been downloaded yet.")
    logging.getLogger("huggingface_hub").setLevel(
        logging.ERROR
    )  # its retries would each print a warning
    try:
        return fetch(tqdm_class=Report)
    except Exception as error:
        raise ModelError(
            f"the model {name} could not be downloaded from Hugging Face "
            f"({_first_line(error.__cause__ or error)}). Run again when it can be reached, or set "
            f"[judge] local_model to a folder with {', '.join(FILES)}."
        ) from None


def _first_line(error: BaseException) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0][:200].rstrip(".")
