"""A stream's batches run side by side, and are answered in order."""

import queue
import random

from pathseal.v1 import crypto_pb2

from tests.e2e.harness import PATIENCE, serve, wait_for
from tests.e2e.oracle import Key

KEY = Key()
ITEM = {"message": b"m", "signature": KEY.sign(b"m")}
SLOW = ["--backend", "portable", "--table-memory", "0", "--threads", "1"]


def batch(count):
    return crypto_pb2.StreamVerifyRequest(batch={"keys": [KEY.ref], "items": [ITEM] * count})


def test_answers_keep_their_order_whatever_their_sizes():
    rng = random.Random(1)
    sizes = [rng.choice([0, 1, 9, 40, 300]) for _ in range(150)] + [5000, 1, 300]
    rng.shuffle(sizes)
    with serve() as server:
        answers = server.crypto.StreamVerify(map(batch, sizes), timeout=PATIENCE)
        assert [len(answer.batch.verdicts) for answer in answers] == sizes


def test_the_next_batch_runs_before_the_first_is_answered():
    """Calls take turns at the workers, so the short batch is done first, and waits."""
    with serve(*SLOW) as server:
        requests = queue.SimpleQueue()
        answers = server.crypto.StreamVerify(iter(requests.get, None), timeout=PATIENCE)

        def overtakes():
            before = server.metric("pathseal_operations_total")
            for size in (4000, 10):
                requests.put(batch(size))
            done = wait_for(lambda: server.metric("pathseal_operations_total") - before, "a batch")
            assert [len(next(answers).batch.verdicts) for _ in range(2)] == [4000, 10]
            return done == 10

        wait_for(overtakes, "a look between the two")
        requests.put(None)


def test_a_stream_may_be_dropped_with_batches_in_every_state():
    with serve(*SLOW) as server:
        for wanted in range(12):
            answers = server.crypto.StreamVerify(map(batch, [20, 100, 1, 20] * 4))
            for _ in range(wanted):
                assert next(answers).batch.all_valid
            answers.cancel()
        assert server.stop() == 0
        assert "did not end in time" not in server.log()
