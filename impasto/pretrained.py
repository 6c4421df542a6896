"""The pretrained models that Impasto may download, each pinned to a revision."""

import os
from dataclasses import dataclass
from pathlib import Path

from impasto.errors import UnavailableError


def supplied(name: str) -> Path | None:
    models = os.environ.get("IMPASTO_MODELS")
    return Path(models, name) if models and Path(models, name).is_file() else None


@dataclass(frozen=True)
class Pretrained:
    name: str
    revision: str
    files: tuple[str, ...] = ("config.json", "model.safetensors")

    def folder(self) -> Path:
        folders = {self.file(name).parent for name in self.files}
        if len(folders) > 1:
            raise UnavailableError(f"IMPASTO_MODELS has only part of {self.name}, which is {', '.join(self.files)}")
        return folders.pop()

    def file(self, name: str) -> Path:
        """Under `IMPASTO_MODELS`, or in the hub's cache after one download."""
        return supplied(f"{self.name}/{name}") or self._fetch(name)

    def _fetch(self, file: str) -> Path:
        from huggingface_hub import constants, hf_hub_download

        constants.HF_HUB_DISABLE_TELEMETRY = True  # its variable is read too early for us to set
        try:
            # A cached file of a pinned revision is returned without a request.
            return Path(hf_hub_download(self.name, file, revision=self.revision))
        except Exception as error:
            cause = getattr(error, "strerror", None) or type(error).__name__
            raise UnavailableError(
                f"cannot download {self.name} from huggingface.co ({cause}). To supply it "
                f"yourself, put {', '.join(self.files)} in FOLDER/{self.name}/ and set IMPASTO_MODELS=FOLDER"
            ) from error


_TEXT_FILES = ("config.json", "model.safetensors", "tokenizer.json")

SIGLIP = Pretrained("google/siglip-base-patch16-224", "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed", _TEXT_FILES)
MINILM = Pretrained("sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41", _TEXT_FILES)
EFFICIENTNET = Pretrained("timm/efficientnet_b0.ra_in1k", "1b5383e5f79cc0f7fc067e372f8f26a5fa73f26a")
CLIP = Pretrained(
    "timm/vit_base_patch32_clip_224.openai",
    "a6f597a30f7b82c51704746581f9a4e41421e878",
    ("open_clip_model.safetensors", "tokenizer.json"),
)
DINO = Pretrained("timm/vit_small_patch16_224.dino", "10e440b8a34dfd657a90f2fcaa988c6b6a2f0da4")
INCEPTION = Pretrained("timm/inception_v3.tv_in1k", "393d84cc85c467d8fbc0dc81a65c04e87a32572c")
DINOV2 = Pretrained("facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056")
RESNET = Pretrained("timm/resnet50.a1_in1k", "767268603ca0cb0bfe326fa87277f19c419566ef")
VGG = Pretrained("timm/vgg16.tv_in1k", "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f")
