"""Finds a local model in a folder, or downloads it once."""

import io
import logging
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from quality_pipeline.errors import QualityError
from quality_pipeline.progress import Progress

if TYPE_CHECKING:
    from quality_pipeline.scoring.backends.local.entailment import EntailmentModel

FILES = ("config.json", "tokenizer.json", "model.safetensors")
_LARGE_FILE = 20 * 2**20
_REPORTS = 10
_Model = TypeVar("_Model")


class ModelError(QualityError):
    """The model cannot be had. The message says what to do."""


class ModelFiles(NamedTuple):
    setting: str  # the one that names the model
    names: tuple[str, ...]


def open_model(
    name: str, project: Path, progress: Progress, *, download: bool = True
) -> "EntailmentModel":
    """The judge's."""

    def load(folder: Path) -> "EntailmentModel":
        from quality_pipeline.scoring.backends.local.entailment import loaded_model

        return loaded_model(folder)

    files = ModelFiles("[judge] local_model", FILES)
    return open_files(files, name, project, progress, load, download=download)


def open_files(
    files: ModelFiles,
    name: str,
    project: Path,
    progress: Progress,
    load: Callable[[Path], _Model],
    *,
    download: bool = True,
) -> _Model:
    """`name` is a folder, from the project's, or else a model's name at Hugging Face."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    try:
        folder = project / Path(name).expanduser()
        if not folder.is_dir() and not name.startswith((".", "/", "~")) and name.count("/") == 1:
            folder = _from_hub(files, name, progress, download)
        if missing := [file for file in files.names if not (folder / file).is_file()]:
            raise ModelError(f"{files.setting}: there is no {missing[0]} in {folder}.")
        return load(folder)
    except ImportError as error:
        raise ModelError(
            f'provider = "local" needs the extra [local], of which {error.name} is missing. '
            'Install the package again with it, as in `pip install ".[local]"`.'
        ) from None
    except ModelError:
        raise
    except Exception as error:  # each library has errors of its own for a file that it cannot read
        raise ModelError(f"{files.setting}: {name} cannot be used: {_first_line(error)}") from None


def _from_hub(files: ModelFiles, name: str, progress: Progress, download: bool) -> Path:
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
        paths = [hf_hub_download(name, file, **options) for file in files.names]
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
            f"{files.setting} to a folder with {', '.join(files.names)}."
        ) from None


def _first_line(error: BaseException) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0][:200].rstrip(".")
