"""A pretrained sentence encoder, from Hugging Face or a folder. It needs the extra `text`."""

from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from mccf.errors import MccfError
from mccf.messages import Text

DEFAULT_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
DEFAULT_ENCODER_SIZE = "480 MB"
_MOST_TOKENS = 64  # of a clause
_CLAUSES_A_STEP = 512
_BATCH_SIZE = 64


class EncoderUnreachable(MccfError):
    """The encoder is not on this machine, and Hugging Face doesn't answer."""


def is_installed() -> bool:
    """Tell whether the extra is installed."""
    return find_spec("sentence_transformers") is not None


def encoder_name(encoder: object) -> str | None:
    """Return the model or the whole path that `encoder=` means: True is the default, and False is none."""
    if isinstance(encoder, bool):
        return DEFAULT_ENCODER if encoder else None
    if not isinstance(encoder, str | Path) or not str(encoder).strip():
        raise MccfError(Text("{encoder} takes a model's name on Hugging Face, a folder, True or False."))
    path = Path(encoder).expanduser()
    return str(path.resolve()) if path.is_dir() else str(encoder).strip()


def folder_digest(name: str) -> str:
    """Return a text that changes with the files of an encoder in a folder."""
    stats = [path.stat() for path in Path(name).glob("*")] if Path(name).is_dir() else []
    return " ".join(sorted(f"{stat.st_size}:{stat.st_mtime_ns}" for stat in stats))


def check_encoder(name: str) -> None:
    """Refuse an encoder that can't be had, without downloading it."""
    if not is_installed():
        raise MccfError("A sentence encoder needs the extra `text`.", 'Install it with: pip install "mccf[text]"')
    if Path(name).is_dir() or _is_downloaded(name):
        return
    from huggingface_hub import model_info
    from huggingface_hub.errors import HfHubHTTPError, HFValidationError

    try:
        model_info(name, timeout=10)
    except (HFValidationError, HfHubHTTPError) as error:
        if isinstance(error, HFValidationError) or error.response.status_code < 500:
            raise MccfError(f"The encoder {name!r} is no folder, and no model that Hugging Face offers.") from error
        raise EncoderUnreachable(f"Hugging Face has a fault, so {name} can't be downloaded.") from error
    except Exception as error:  # the hub's HTTP library, and so its errors, differ between releases
        raise EncoderUnreachable(f"Hugging Face can't be reached, so {name} can't be downloaded.") from error


def _is_downloaded(name: str) -> bool:
    from huggingface_hub import try_to_load_from_cache
    from huggingface_hub.errors import HFValidationError

    def has(file: str) -> bool:
        return isinstance(try_to_load_from_cache(name, file), str)

    try:
        return has("tokenizer_config.json") and (has("model.safetensors") or has("pytorch_model.bin"))
    except HFValidationError:
        return False


class Encoder:
    """A model that turns sentences into vectors of length 1. No code that comes with it is run."""

    def __init__(self, name: str) -> None:
        import torch
        from llvmlite.binding import get_host_cpu_features
        from sentence_transformers import SentenceTransformer
        from transformers.utils.logging import disable_progress_bar

        disable_progress_bar()
        try:
            self._model = SentenceTransformer(name, local_files_only=Path(name).is_dir() or _is_downloaded(name))
        except (OSError, ValueError) as error:
            raise MccfError(f"The encoder {name!r} can't be loaded: {str(error).splitlines()[0]}") from error
        self._model.max_seq_length = _MOST_TOKENS
        is_half_faster = self._model.device.type == "cpu" and get_host_cpu_features().get("avx512bf16", False)
        self._model.to(torch.bfloat16 if is_half_faster else torch.float32)

    def encode(self, sentences: list[str], report: Callable[[float], None] = lambda fraction: None) -> np.ndarray:
        """Return a vector for each of one or more sentences, using every core."""
        import torch
        from joblib import cpu_count

        distinct = sorted(set(sentences), key=lambda sentence: (len(sentence), sentence))  # less padding
        done = np.cumsum([0, *map(len, distinct)])
        parts = []
        threads = torch.get_num_threads()
        torch.set_num_threads(cpu_count())
        try:
            for start in range(0, len(distinct), _CLAUSES_A_STEP):
                report(done[start] / max(done[-1], 1))
                step = distinct[start : start + _CLAUSES_A_STEP]
                parts.append(self._model.encode(step, batch_size=_BATCH_SIZE, show_progress_bar=False))
        finally:
            torch.set_num_threads(threads)
        positions = {sentence: position for position, sentence in enumerate(distinct)}
        return unit(np.concatenate(parts).astype(np.float32))[[positions[sentence] for sentence in sentences]]


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scale vectors to length 1."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
