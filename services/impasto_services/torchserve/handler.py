"""The file that each .mar holds. It runs in TorchServe's worker, around the same model as the local back end."""

import logging
from functools import cache
from typing import Any

from google.protobuf.message_factory import GetMessageClass

from impasto.bundle import Bundle
from impasto.errors import ImpastoError
from impasto.rpc.status import code_of
from impasto.v1.torchserve_pb2 import Outcome
from impasto_services.models import ROLES, Model


def handle(batch: list[dict[str, bytearray]] | None, context: Any) -> list[bytes] | None:
    """TorchServe calls this once with no batch, to load."""
    role = context.manifest["model"]["modelName"].rpartition("-")[0]
    model = _load(role, context.system_properties["model_dir"])
    return batch and [_outcome(role, model, call).SerializeToString() for call in batch]  # type: ignore[return-value]


@cache
def _load(role: str, folder: str) -> Model:
    logging.getLogger().setLevel(logging.WARNING)  # or the JVM gets two lines to parse for every call
    return ROLES[role].load(Bundle.open(ROLES[role].kind, folder))


def _outcome(role: str, model: Model, call: dict[str, bytearray]) -> Outcome:
    """Nothing is raised, since TorchServe would fail every request of the batch."""
    try:
        ((name, body),) = call.items()
        method = ROLES[role].descriptor.methods_by_name.get(name)
        reply = model[name](method and GetMessageClass(method.input_type).FromString(bytes(body)))
        return Outcome(response=reply.SerializeToString() if reply else b"", code="OK")
    except ImpastoError as error:
        return Outcome(code=code_of(error).name, message=str(error))
    except Exception:
        logging.exception("a call failed")
        return Outcome(code="INTERNAL", message=f"the {role} model failed; its service's log has the details")
