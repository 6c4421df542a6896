import torch
from torch import distributed, multiprocessing, nn

from impasto_training.checkpoints import load_checkpoint
from impasto_training.loop import BEST, DivergedError, Lesson, Loop
from impasto_training.optimizers import descend, find_gradients
from impasto_training.recipes import Schedule


class Overshooting(Lesson):
    """Its weight climbs by about 1 a step, and is best at 4."""

    def __init__(self, shares_gradients=True):
        self.result, self.shares_gradients = nn.ParameterList([torch.zeros(1)]), shares_gradients
        self.optimizer = torch.optim.SGD(self.result.parameters(), 1)
        self.parts = {"result": self.result}

    def step(self, number, progress):
        loss = -self.result[0].sum() * (1 + torch.rand(()) / 100)
        find_gradients(loss, [self.optimizer]) if self.shares_gradients else loss.backward()
        descend([self.optimizer])
        return {"loss": loss.item()}

    def validate(self):
        return abs(self.result[0].item() - 4)


def test_the_best_weights_are_kept_and_not_the_last(tmp_path):
    Loop(Overshooting(), Schedule(minutes=1, steps=10, batch=1, held_out=1, reviews=[0.2, 0.4, 0.7]), tmp_path).run()
    assert load_checkpoint(tmp_path / BEST, {}).step == 4


def test_a_time_budget_ends_the_run_and_a_longer_one_carries_it_on(tmp_path):
    first, second = (
        Loop(Overshooting(), Schedule(minutes=s / 60, batch=1, held_out=1, reviews=[]), tmp_path).run()
        for s in (0.2, 0.4)
    )
    assert 0.2 <= first.seconds < 0.4 <= second.seconds
    assert second.step > first.step


def work(rank, folder):
    distributed.init_process_group("gloo", (folder / "meeting").as_uri(), world_size=2, rank=rank)
    for shares_gradients in (True, False):
        lesson, schedule = Overshooting(shares_gradients), Schedule(minutes=1, steps=3, batch=1, held_out=1, reviews=[])
        try:
            Loop(lesson, schedule, folder / str(shares_gradients)).run()
            outcome = repr(lesson.result[0].item())
        except DivergedError as error:
            outcome = str(error)
        (folder / f"{shares_gradients}-{rank}").write_text(outcome)


def test_workers_keep_identical_weights_and_the_loop_notices_if_they_do_not(tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    multiprocessing.spawn(work, (tmp_path,), nprocs=2)
    assert 3 < float((tmp_path / "True-0").read_text()) == float((tmp_path / "True-1").read_text())
    assert "the workers' weights differ" in (tmp_path / "False-1").read_text()
