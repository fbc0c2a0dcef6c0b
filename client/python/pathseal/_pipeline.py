"""Turns an iterable of any length into batches in flight, and their answers back into items."""

import asyncio
import weakref
from collections import deque
from collections.abc import AsyncIterable, AsyncIterator, Callable, Coroutine, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pathseal._calls import BATCH_BYTES, Job
from pathseal._connection import AsyncConnection, Connection, Pending
from pathseal._errors import Error
from pathseal._keys import get_key

T = TypeVar("T")


def _unwrap(numbered: tuple[int, T | Error]) -> T:
    index, outcome = numbered
    if isinstance(outcome, Error):
        outcome.index = index
        raise outcome
    return outcome


class _Batches:
    """Cuts a job's input. An exception from that is kept, so that no item before it is lost."""

    def __init__(self, job: Job[Any], batch_size: int) -> None:
        self._encode, self._limit = job.encode, min(batch_size, job.most_items)
        self._batch: list[Any] = []
        self._size = 0
        self.failure: Exception | None = None

    def _add(self, given: Any) -> bool:
        item, size = self._encode(given)
        self._batch.append(item)
        self._size += size
        return len(self._batch) >= self._limit or self._size >= BATCH_BYTES

    def _take(self) -> list[Any]:
        batch, self._batch, self._size = self._batch, [], 0
        return batch

    def of(self, items: Iterable[Any]) -> Iterator[list[Any]]:
        try:
            yield from (self._take() for item in items if self._add(item))
        except Exception as error:
            self.failure = error
        if self._batch:
            yield self._take()

    async def of_any(self, items: Iterable[Any] | AsyncIterable[Any]) -> AsyncIterator[list[Any]]:
        try:
            if isinstance(items, AsyncIterable):
                async for item in items:
                    if self._add(item):
                        yield self._take()
            else:
                for batch in self.of(items):
                    yield batch
        except Exception as error:
            self.failure = error
        if self._batch:
            yield self._take()


@dataclass(frozen=True)
class Pipeline:
    connection: Connection
    batch_size: int
    window: int

    def run(self, job: Job[T], items: Iterable[Any]) -> Iterator[T]:
        """Unlike a generator, the result goes on after it raises."""
        answers = self._answers(job, items)
        return map(_unwrap, enumerate(each for answer in answers for each in answer))

    def _answers(self, job: Job[T], items: Iterable[Any]) -> Iterator[list[T | Error]]:
        batches, key = _Batches(job, self.batch_size), job.key
        pending: deque[Pending] = deque()
        try:
            for batch in batches.of(items):
                if key and isinstance(key, str):
                    key = self.connection.call(get_key(key))
                pending.append(self.connection.start(job.pack(batch, key)))
                while pending and (len(pending) >= self.window or pending[0].future.done()):
                    yield self.connection.finish(pending.popleft())
            while pending:
                yield self.connection.finish(pending.popleft())
        finally:
            for call in pending:
                call.future.cancel()
        if batches.failure is not None:
            raise batches.failure


class _Flight:
    """The batches in flight or not yet taken, oldest first, and last the task that sends them."""

    def __init__(self, window: int) -> None:
        self.room = asyncio.Semaphore(max(window, 1))
        self.tasks: deque[asyncio.Task[list[Any]]] = deque()
        self.grown = asyncio.Event()

    def add(self, batch: Coroutine[Any, Any, list[Any]]) -> None:
        self.tasks.insert(-1, asyncio.create_task(batch))
        self.grown.set()

    def cancel(self) -> None:
        while self.tasks:
            task = self.tasks.pop()
            if not task.cancel() and not task.cancelled():
                task.exception()  # Or asyncio would log it as lost.


class _Results(Generic[T]):
    """Unlike a generator, it goes on after it raises, and loses nothing if a wait is cancelled."""

    def __init__(self, window: int, send: Callable[[_Flight], Coroutine[Any, Any, list[Any]]]):
        self._flight, self._send = _Flight(window), send
        self._outcomes: deque[T | Error] = deque()
        self._index, self._has_begun = -1, False
        finalizer = weakref.finalize(self, self._flight.cancel)
        finalizer.atexit = False  # type: ignore[misc]  # The stub lacks this property's setter.

    def __aiter__(self) -> AsyncIterator[T]:
        return self

    async def __anext__(self) -> T:
        flight = self._flight
        if not self._has_begun:
            self._has_begun = True
            flight.tasks.append(asyncio.create_task(self._send(flight)))
            flight.tasks[0].add_done_callback(lambda _: flight.grown.set())
        while not self._outcomes:
            if not flight.tasks:
                raise StopAsyncIteration
            if flight.tasks[0].done():
                self._take(flight.tasks.popleft())
            elif len(flight.tasks) > 1:
                await asyncio.wait([flight.tasks[0]])
            else:
                flight.grown.clear()
                await flight.grown.wait()
        self._index += 1
        return _unwrap((self._index, self._outcomes.popleft()))

    def _take(self, task: asyncio.Task[list[Any]]) -> None:
        if task.cancelled() or task.exception():
            self._flight.cancel()
        self._outcomes.extend(task.result())
        self._flight.room.release()


@dataclass(frozen=True)
class AsyncPipeline:
    connection: AsyncConnection
    batch_size: int
    window: int

    def run(self, job: Job[T], items: Iterable[Any] | AsyncIterable[Any]) -> AsyncIterator[T]:
        """A task of its own reads the input, so that answers do not wait while that is idle."""

        async def send(flight: _Flight) -> list[Any]:
            batches, key = _Batches(job, self.batch_size), job.key
            async for batch in batches.of_any(items):
                await flight.room.acquire()
                if key and isinstance(key, str):
                    key = await self.connection.call(get_key(key))
                flight.add(self.connection.call(job.pack(batch, key)))
                await asyncio.sleep(0)  # So that it leaves, and other tasks get their turn.
            if batches.failure is not None:
                raise batches.failure
            return []

        return _Results(self.window, send)
