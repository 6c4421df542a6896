import asyncio

from impasto import InputError
from impasto.v1.models_pb2 import AdvanceRequest, AdvanceResponse, Canvas
from impasto_services.batching import Batcher


def run(*calls, cancel=()):
    """Submits (bundle, seed) calls while the model is busy with the first. Returns the batches and the outcomes."""
    batches = []

    async def model(_, request):
        batches.append([each.seed for each in request.items])
        await asyncio.sleep(0.01)
        if -1 in batches[-1]:
            raise InputError("bad seed")
        return AdvanceResponse(items=request.items)

    async def callers():
        batcher, tasks = Batcher(model), []
        for bundle, seed in calls:
            tasks.append(
                asyncio.create_task(batcher.submit("Advance", AdvanceRequest(bundle=bundle, items=[Canvas(seed=seed)])))
            )
            await asyncio.sleep(0)
            await asyncio.sleep(0)
        for place in cancel:
            tasks[place].cancel()
        return await asyncio.gather(*tasks, return_exceptions=True)

    outcomes = asyncio.run(callers())
    return batches, [type(each) if isinstance(each, BaseException) else each.items[0].seed for each in outcomes]


def test_a_lone_request_starts_at_once_and_later_ones_are_batched_by_bundle():
    assert run(("a", 1), ("a", 2), ("b", 3), ("a", 4)) == ([[1], [2, 4], [3]], [1, 2, 3, 4])


def test_one_bad_request_does_not_fail_its_batch():
    assert run(("a", 1), ("a", 2), ("a", -1), ("a", 4))[1] == [1, 2, InputError, 4]


def test_a_cancelled_request_is_not_run():
    assert run(("a", 1), ("a", 2), ("a", 3), cancel=[1]) == ([[1], [3]], [1, asyncio.CancelledError, 3])
