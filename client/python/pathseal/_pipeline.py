"""Turns an iterable of any length into batches in flight, and their answers back into items."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from pathseal._connection import Connection, Pending
from pathseal._errors import Error, from_status

T = TypeVar("T")

# The server lists 1,024 errors for a batch, so in one of this size every failure has its cause.
BATCH_RESULTS = 1024
BATCH_BYTES = 1 << 20


def with_errors(results: Iterable[T], errors: Iterable[Any]) -> list[T | Error]:
    """Puts a response's ItemErrors in the places of their results."""
    outcomes: list[T | Error] = list(results)
    for error in errors:
        outcomes[error.index] = from_status(error.code, error.message)
    return outcomes


def _unwrap(numbered: tuple[int, T | Error]) -> T:
    index, outcome = numbered
    if isinstance(outcome, Error):
        outcome.index = index
        raise outcome
    return outcome


def _batches(items: Iterable[tuple[Any, int]], limit: int) -> Iterator[list[Any] | Exception]:
    """An exception from `items` comes last, so that no item before it is lost."""
    batch: list[Any] = []
    size = 0
    failure: list[Exception] = []
    try:
        for item, item_size in items:
            batch.append(item)
            size += item_size
            if len(batch) >= limit or size >= BATCH_BYTES:
                yield batch
                batch, size = [], 0
    except Exception as error:
        failure.append(error)
    if batch:
        yield batch
    yield from failure


@dataclass(frozen=True)
class Pipeline:
    connection: Connection
    batch_size: int
    window: int

    def run(
        self,
        rpc: str,
        items: Iterable[tuple[Any, int]],
        pack: Callable[[list[Any]], Any],
        unpack: Callable[[Any], list[T | Error]],
        results_per_item: int = 1,
    ) -> Iterator[T]:
        """`items` come with their sizes. Unlike a generator, the result goes on after it raises."""
        limit = min(self.batch_size, BATCH_RESULTS // results_per_item)
        responses = self._responses(rpc, _batches(items, limit), pack)
        return map(_unwrap, enumerate(each for response in responses for each in unpack(response)))

    def _responses(
        self, rpc: str, batches: Iterator[list[Any] | Exception], pack: Callable[[list[Any]], Any]
    ) -> Iterator[Any]:
        pending: deque[Pending] = deque()
        failure = None
        try:
            for batch in batches:
                if isinstance(batch, Exception):
                    failure = batch
                    break
                pending.append(self.connection.start(rpc, pack(batch)))
                while pending and (len(pending) >= self.window or pending[0].future.done()):
                    yield self.connection.finish(pending.popleft())
            while pending:
                yield self.connection.finish(pending.popleft())
        finally:
            for call in pending:
                call.future.cancel()
        if failure is not None:
            raise failure
