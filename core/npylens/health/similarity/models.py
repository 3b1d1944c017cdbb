"""Embeddings by a pretrained model of the Hugging Face hub, or of a local folder."""

import os
from collections.abc import Iterator
from typing import Any

import numpy as np

from npylens.base.chunking import chunks
from npylens.base.errors import NpylensError, require_extra
from npylens.base.progress import Progress
from npylens.data.column import Array, Rows
from npylens.health.similarity import thumbnails
from npylens.health.similarity.passes import gathered, sample_of
from npylens.health.similarity.pixels import unit
from npylens.health.similarity.values import texts_of
from npylens.health.subjects import Part
from npylens.storage.files import File

_BATCH_PIXELS = 300_000
_BATCH_TEXTS = 32
_MOST_TOKENS = 256
_MOST_ENLARGEMENT = 3
_SMALLEST_SIDE = 64


def model_identity(name: str) -> list[object]:
    """A folder's weights may be trained on, under the same name."""
    if not os.path.isdir(name):
        return [name]
    return [File.at(entry.path) for entry in sorted(os.scandir(name), key=lambda e: e.name)]


def model_vectors(name: str, part: Part, progress: Progress) -> Iterator[Array]:
    progress.begin(f"Loading {name}")
    torch = require_extra("torch", "models")
    transformers = require_extra("transformers", "models")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        model = transformers.AutoModel.from_pretrained(name, trust_remote_code=False)
        model = model.float().eval().to("cuda" if torch.cuda.is_available() else "cpu")
        kind = _PictureModel if part.role.pictorial else _TextModel
        embedder = kind(name, model, part, progress)
    except (OSError, ValueError, ImportError, KeyError) as error:
        raise _unfit(name, part, error) from error
    progress.begin(f"Embedding {part.name}", len(part.column), "rows")
    for rows in chunks(range(len(part.column)), embedder.batch_rows):
        inputs = embedder.inputs(rows)
        try:
            with torch.inference_mode(), _halved(torch, model.device.type):
                vectors = embedder.vectors(inputs).float().cpu().numpy()
        except (ValueError, TypeError, AttributeError, RuntimeError) as error:
            raise _unfit(name, part, error) from error
        yield unit(np.nan_to_num(vectors)).astype(np.float16)
        progress.advance(len(vectors))


def _halved(torch: Any, device: str) -> Any:
    """16-bit products are much faster where the processor has them, and slow elsewhere."""
    abilities: dict[str, bool] = getattr(torch.cpu, "get_capabilities", dict)()
    return torch.autocast(
        "cpu", torch.bfloat16, enabled=device == "cpu" and bool(abilities.get("avx512_bf16"))
    )


def _unfit(name: str, part: Part, error: Exception) -> NpylensError:
    wanted = "pictures" if part.role.pictorial else "text"
    cause = str(error).strip().partition("\n")[0]
    return NpylensError(
        f"Cannot embed {part.name} with the model {name}: {cause} Check the connection, and that "
        f"it names a model for {wanted} on the Hugging Face hub, or a folder with one."
    )


class _PictureModel:
    def __init__(self, name: str, model: Any, part: Part, progress: Progress) -> None:
        from transformers.image_processing_base import ImageProcessingMixin

        settings = ImageProcessingMixin.get_image_processor_dict(name)[0]
        self.part, self.model = part, getattr(model, "vision_model", model)
        self.mean = np.array(settings.get("image_mean") or 0.5, np.float32)
        self.deviation = np.array(settings.get("image_std") or 0.5, np.float32)
        size = settings.get("crop_size") or settings.get("size") or 224
        own = min(size.values()) if isinstance(size, dict) else size
        # Enlarging a tiny picture further only costs time.
        native = int(thumbnails.usual_side(part))
        side = min(own, max(_MOST_ENLARGEMENT * native, _SMALLEST_SIDE))
        patch = getattr(self.model.config, "patch_size", 1)
        self.side = -(-side // patch) * patch if isinstance(patch, int) else own
        self.read_side = max(min(native, self.side), 1)
        self.batch_rows = max(1, min(_BATCH_PIXELS // self.side**2, part.column.chunk_rows))
        self.low, self.high = 0.0, 255.0
        sample = gathered(self._squares, sample_of(range(len(part.column)), 64), progress, 1)
        if part.column.value_dtype != np.uint8 or sample.max() <= 1:
            self.low, self.high = float(sample.min()), float(sample.max())

    def _squares(self, rows: Rows) -> Array:
        squares = thumbnails.squares(self.part, rows, self.read_side)
        return squares[..., :3] if squares.shape[-1] > 1 else squares.repeat(3, axis=-1)

    def inputs(self, rows: Rows) -> Any:
        import torch

        scaled = (self._squares(rows) - self.low) / (self.high - self.low or 1)
        planes = torch.from_numpy((scaled - self.mean) / self.deviation).permute(0, 3, 1, 2)
        resized = torch.nn.functional.interpolate(planes, (self.side, self.side), mode="bicubic")
        return resized.to(self.model.device)

    def vectors(self, pixels: Any) -> Any:
        from inspect import signature

        resizable = "interpolate_pos_encoding" in signature(self.model.forward).parameters
        options = {"interpolate_pos_encoding": True} if resizable else {}
        states = self.model(pixel_values=pixels, **options).last_hidden_state
        if states.ndim == 4:
            return states.mean(dim=(2, 3))
        has_class_token = states.shape[1] != round(states.shape[1] ** 0.5) ** 2
        return states[:, 0] if has_class_token else states.mean(dim=1)


class _TextModel:
    batch_rows = _BATCH_TEXTS

    def __init__(self, name: str, model: Any, part: Part, progress: Progress) -> None:
        from transformers import AutoTokenizer

        self.part, self.model = part, model
        self.tokenizer: Any = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        self.tokenizer.pad_token = self.tokenizer.pad_token or self.tokenizer.eos_token

    def inputs(self, rows: Rows) -> Any:
        texts = [text.encode("utf-8", "replace").decode() for text in texts_of(self.part, rows)]
        most = min(_MOST_TOKENS, self.tokenizer.model_max_length)
        tokens = self.tokenizer(
            texts, padding=True, truncation=True, max_length=most, return_tensors="pt"
        )
        return tokens.to(self.model.device)

    def vectors(self, tokens: Any) -> Any:
        states = self.model(**tokens).last_hidden_state
        return (states * tokens["attention_mask"][..., None]).sum(dim=1)
