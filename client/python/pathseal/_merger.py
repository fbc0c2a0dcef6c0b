"""Merges the lone calls that threads or tasks make at once into batches, as client/merger.h does.

A call that finds none of its group in flight leaves at once. Later ones form a company, which
leaves when nothing is in flight any more, when it is full, or after `_PATIENCE`. It has the
deadline of its first call, so nobody waits past their own.
"""

import asyncio
import copy
import threading
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

from pathseal._calls import BATCH_BYTES, BATCH_RESULTS, Call, Lone
from pathseal._connection import AsyncConnection, Connection
from pathseal._errors import Error

T = TypeVar("T")

_LARGEST_CALL = 64 << 10
_PATIENCE = 0.005
_MAY_DIFFER_ALONE = ("INVALID_ARGUMENT", "DEADLINE_EXCEEDED", "RESOURCE_EXHAUSTED")
_ALONE = object()  # In place of an outcome: make the call as it is.


@dataclass
class _Company:
    deadline: float
    calls: list[Lone[Any]] = field(default_factory=list)
    size: int = 0

    def add(self, lone: Lone[Any]) -> bool:
        """Returns whether it is full."""
        self.calls.append(lone)
        self.size += lone.size
        return len(self.calls) == BATCH_RESULTS or self.size >= BATCH_BYTES

    def as_batch(self) -> Call[list[Any]]:
        job = self.calls[0].job()
        batch = job.pack([call.item for call in self.calls], job.key)
        batch.is_merged = True
        return batch

    def outcomes_of(self, error: Error) -> list[Any]:
        may_differ = error.code in _MAY_DIFFER_ALONE
        return [_ALONE if may_differ else copy.copy(error) for _ in self.calls]


@dataclass
class _ThreadCompany(_Company):
    may_leave: threading.Event = field(default_factory=threading.Event)
    answered: threading.Event = field(default_factory=threading.Event)
    outcomes: list[Any] | None = None


@dataclass
class _TaskCompany(_Company):
    answers: list[asyncio.Future[Any]] = field(default_factory=list)
    timer: asyncio.TimerHandle | None = None


@dataclass
class _Group:
    """It lasts while it has a call in flight, or a company."""

    senders: int = 1
    open: Any = None


class Merger:
    """Thread-safe. The first thread of a company sends it."""

    def __init__(self, connection: Connection) -> None:
        self._connection, self._lock = connection, threading.Lock()
        self._groups: dict[Hashable, _Group] = {}

    def call(self, lone: Lone[T]) -> T:
        deadline = self._connection.settings.next_deadline()
        if lone.size > _LARGEST_CALL:
            return self._connection.call(lone.alone(), deadline)
        company = None
        with self._lock:
            if (group := self._groups.get(lone.group)) is None:
                group = self._groups[lone.group] = _Group()
            else:
                if group.open is None:
                    group.open = _ThreadCompany(deadline)
                    group.senders += 1
                company, place = group.open, len(group.open.calls)
                if company.add(lone):
                    group.open = None
                    company.may_leave.set()
        if company is None:
            try:
                return self._connection.call(lone.alone(), deadline)
            finally:
                self._land(lone.group, group)
        if place == 0:
            self._lead(lone.group, group, company)
        company.answered.wait()
        outcome: Any = company.outcomes[place] if company.outcomes else _ALONE
        if isinstance(outcome, Error):
            raise outcome
        return self._connection.call(lone.alone(), deadline) if outcome is _ALONE else outcome

    def _lead(self, name: Hashable, group: _Group, company: _ThreadCompany) -> None:
        """If this thread is interrupted, the others go alone."""
        try:
            try:
                company.may_leave.wait(min(_PATIENCE, self._connection.settings.timeout))
            finally:
                with self._lock:
                    if group.open is company:
                        group.open = None
            company.outcomes = self._connection.call(company.as_batch(), company.deadline)
        except Error as error:
            company.outcomes = company.outcomes_of(error)
        finally:
            self._land(name, group)
            company.answered.set()

    def _land(self, name: Hashable, group: _Group) -> None:
        with self._lock:
            group.senders -= 1
            if group.senders == 0:
                del self._groups[name]
            elif group.senders == 1 and group.open is not None:
                group.open.may_leave.set()


class AsyncMerger:
    """A company is sent by a task of its own, so that cancelling a caller harms no other."""

    def __init__(self, connection: AsyncConnection) -> None:
        self._connection = connection
        self._groups: dict[Hashable, _Group] = {}
        self._tasks: set[asyncio.Task[None]] = set()  # The loop alone would not keep them.

    async def call(self, lone: Lone[T]) -> T:
        deadline = self._connection.settings.next_deadline()
        if lone.size > _LARGEST_CALL:
            return await self._connection.call(lone.alone(), deadline)
        if (group := self._groups.get(lone.group)) is None:
            group = self._groups[lone.group] = _Group()
            try:
                return await self._connection.call(lone.alone(), deadline)
            finally:
                self._land(lone.group, group)
        loop = asyncio.get_running_loop()
        if group.open is None:
            group.open = _TaskCompany(deadline)
            group.open.timer = loop.call_later(_PATIENCE, self._leave, lone.group, group)
        answer = loop.create_future()
        group.open.answers.append(answer)
        if group.open.add(lone):
            self._leave(lone.group, group)
        outcome = await answer
        if isinstance(outcome, Error):
            raise outcome
        if outcome is _ALONE:
            return await self._connection.call(lone.alone(), deadline)
        return cast(T, outcome)

    def _leave(self, name: Hashable, group: _Group) -> None:
        company, group.open = group.open, None
        company.timer.cancel()
        group.senders += 1
        task = asyncio.create_task(self._send(company))
        self._tasks.add(task)

        def finish(_: object) -> None:
            """Even if the task was cancelled before it began."""
            self._tasks.remove(task)
            self._land(name, group)
            for answer in company.answers:
                if not answer.done():
                    answer.set_result(_ALONE)

        task.add_done_callback(finish)

    async def _send(self, company: _TaskCompany) -> None:
        wanted = [i for i, answer in enumerate(company.answers) if not answer.cancelled()]
        if not wanted:
            return
        company.calls = [company.calls[i] for i in wanted]
        try:
            outcomes = await self._connection.call(company.as_batch(), company.deadline)
        except Error as error:
            outcomes = company.outcomes_of(error)
        for i, outcome in zip(wanted, outcomes, strict=True):
            if not company.answers[i].cancelled():
                company.answers[i].set_result(outcome)

    def _land(self, name: Hashable, group: _Group) -> None:
        group.senders -= 1
        if group.senders == 0 and group.open is not None:
            self._leave(name, group)
        elif group.senders == 0:
            del self._groups[name]
