"""How much one request may ask for, in every interface."""

from impasto.errors import InputError

KEYWORDS = 64
PROMPT_CHARACTERS = 2_000
PAINTINGS = 64
DRAFTS = 256
VARIETY = 1.5
PICTURES = 64
LABELS = 1_000
UPLOAD_BYTES = 32 * 2**20
MESSAGE_BYTES = 64 * 2**20
PIXELS = 250_000_000
SEED = 2**63 - 1


def require_at_most(limit: int, amount: int, unit: str) -> None:
    if amount > limit:
        raise InputError(f"{amount:,} {unit} is over the limit of {limit:,}")


def require_upload(size: int) -> None:
    if size > UPLOAD_BYTES:
        raise InputError(f"an upload of {size:,} bytes is over the limit of {UPLOAD_BYTES // 2**20} MiB")
