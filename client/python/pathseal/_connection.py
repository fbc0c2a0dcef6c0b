"""Makes calls by name, and tries them again: once for threads, and once for asyncio."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import grpc

from pathseal._calls import Call, server_info
from pathseal._endpoint import Endpoint, stubs_of
from pathseal._errors import PermissionDeniedError, from_grpc, from_status
from pathseal._tries import Tries, may_pass

T = TypeVar("T")


@dataclass(frozen=True)
class Settings:
    endpoint: Endpoint
    timeout: float
    retry_for: float

    def next_deadline(self) -> float:
        return time.monotonic() + self.timeout

    def tries(self, call: Call[Any], deadline: float | None) -> Tries:
        has_key = call.rpc == "ImportKey" or (call.rpc == "RotateKey" and call.request.data)
        if has_key and self.endpoint.is_plaintext_tcp:
            raise PermissionDeniedError(
                "a key is not sent over TCP without TLS; use TLS, or the server's socket"
            )
        tries = Tries(call.rpc, self.endpoint, self.retry_for, deadline or self.next_deadline())
        tries.outlasts_overload = not call.is_merged
        return tries


def _check_open(is_closed: bool) -> None:
    if is_closed:
        raise from_status(grpc.StatusCode.CANCELLED.value[0], "the client is closed")


class Pending(NamedTuple):
    """A call whose first try is under way."""

    call: Call[Any]
    future: Any


class Connection:
    def __init__(self, settings: Settings) -> None:
        self.settings, self._is_closed = settings, False
        self._channels = settings.endpoint.open(grpc)
        self._stubs = [stubs_of(channel) for channel in self._channels]

    def call(self, call: Call[T], deadline: float | None = None) -> T:
        tries = self.settings.tries(call, deadline)
        while True:
            _check_open(self._is_closed)
            if tries.needs_probe:
                self.call(server_info(), time.monotonic() + tries.timeout())
            stub = self._stubs[tries.channel][call.rpc]
            try:
                response = stub(call.request, tries.timeout(), wait_for_ready=tries.needs_probe)
            except grpc.RpcError as error:
                time.sleep(tries.pause_after(error))
            else:
                return call.unpack(response)

    def start(self, call: Call[Any]) -> Pending:
        """For a call that may be repeated."""
        tries = self.settings.tries(call, None)
        future = self._stubs[tries.channel][call.rpc].future(call.request, tries.timeout())
        return Pending(call, future)

    def finish(self, pending: Pending) -> Any:
        """The caller may have come back long after a failure, so further tries start afresh."""
        try:
            return pending.call.unpack(pending.future.result())
        except grpc.RpcError as error:
            if not may_pass(error) or self.settings.retry_for == 0:
                raise from_grpc(error, self.settings.endpoint.address) from None
        return self.call(pending.call)

    def watch(self, call: Call[T]) -> Iterator[T]:
        """It is tried again only until its first message."""
        tries, has_begun = self.settings.tries(call, math.inf), False
        while True:
            _check_open(self._is_closed)
            responses = self._stubs[tries.channel][call.rpc](call.request)
            try:
                for response in responses:
                    has_begun = True
                    yield call.unpack(response)
                return
            except grpc.RpcError as error:
                if has_begun:
                    raise from_grpc(error, self.settings.endpoint.address) from None
                time.sleep(tries.pause_after(error))
            finally:
                responses.cancel()

    def close(self) -> None:
        self._is_closed = True
        for channel in self._channels:
            channel.close()


class AsyncConnection:
    """A channel belongs to the loop that is running when it opens, so that waits for a call."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self._is_closed = settings, False
        self._channels: list[Any] = []

    @cached_property
    def _stubs(self) -> list[dict[str, Any]]:
        self._channels = self.settings.endpoint.open(grpc.aio)
        return [stubs_of(channel) for channel in self._channels]

    async def call(self, call: Call[T], deadline: float | None = None) -> T:
        tries = self.settings.tries(call, deadline)
        while True:
            _check_open(self._is_closed)
            if tries.needs_probe:
                await self.call(server_info(), time.monotonic() + tries.timeout())
            stub = self._stubs[tries.channel][call.rpc]
            try:
                response = await stub(
                    call.request, timeout=tries.timeout(), wait_for_ready=tries.needs_probe
                )
            except grpc.RpcError as error:
                await asyncio.sleep(tries.pause_after(error))
            except asyncio.CancelledError:
                self._raise_if_closed()
                raise
            else:
                return call.unpack(response)

    async def watch(self, call: Call[T]) -> AsyncIterator[T]:
        tries, has_begun = self.settings.tries(call, math.inf), False
        while True:
            _check_open(self._is_closed)
            responses = self._stubs[tries.channel][call.rpc](call.request)
            try:
                async for response in responses:
                    has_begun = True
                    yield call.unpack(response)
                return
            except grpc.RpcError as error:
                if has_begun:
                    raise from_grpc(error, self.settings.endpoint.address) from None
                await asyncio.sleep(tries.pause_after(error))
            except asyncio.CancelledError:
                self._raise_if_closed()
                raise
            finally:
                responses.cancel()

    def _raise_if_closed(self) -> None:
        """gRPC cancels the calls of a channel that closes, though nobody cancelled their tasks."""
        task = asyncio.current_task()
        if task is not None and not task.cancelling():
            _check_open(self._is_closed)

    async def close(self) -> None:
        self._is_closed = True
        for channel in self._channels:
            await channel.close()
