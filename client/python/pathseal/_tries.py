"""When a call is tried again, and where. client/tries.h has the same rules, and their reasons."""

import random
import time
from typing import Any

import grpc

from pathseal._endpoint import METHODS, Endpoint
from pathseal._errors import from_grpc

_REPEATABLE = {name for name, method in METHODS.items() if method.GetOptions().idempotency_level}
_NEED_ROUTER_KEYS = ("ValidatePaths", "ListRouterKeys", "WatchRouterKeys")
_PASSING = ("UNAVAILABLE", "CANCELLED", "RESOURCE_EXHAUSTED")
_SHUTTING_DOWN = "the server is shutting down"


def may_pass(error: Any) -> bool:
    """Only gRPC's words tell a message that is too large from overload."""
    return error.code().name in _PASSING and "larger than max" not in error.details()


class Tries:
    """Of one call."""

    def __init__(self, rpc: str, endpoint: Endpoint, retry_for: float, deadline: float) -> None:
        self._rpc, self._endpoint, self._retry_for = rpc, endpoint, retry_for
        self._deadline, self._pause = deadline, 0.025
        self._end: float | None = None
        self._choosy = endpoint.has_replicas and rpc in _NEED_ROUTER_KEYS
        self._outages_left = 2 if self._choosy else 1
        self.outlasts_overload = True
        self.channel = int(self._choosy)  # For the next try, among those of Endpoint.open.
        # Then a try must follow an answer to GetServerInfo, and wait for its connection.
        self.needs_probe = retry_for > 0 and rpc not in _REPEATABLE

    def timeout(self) -> float:
        return max(0, self._deadline - time.monotonic())

    def pause_after(self, error: Any) -> float:
        """Seconds until the next try. If there is to be none, it raises the call's `Error`."""
        failure, now = from_grpc(error, self._endpoint.address), time.monotonic()
        if self._end is None:
            self._end = min(now + self._retry_for, self._deadline)
        is_safe = self._rpc in _REPEATABLE or error.details() == _SHUTTING_DOWN
        trailers = dict(tuple(error.trailing_metadata() or ()))
        self._outages_left -= "grpc-retry-pushback-ms" in trailers
        is_refused = failure.code == "RESOURCE_EXHAUSTED" and not self.outlasts_overload
        if not may_pass(error) or not is_safe or is_refused or self._outages_left == 0:
            raise failure from None
        if self.channel == 1 and error.code() == grpc.StatusCode.UNAVAILABLE:
            self.channel = 0
            return 0
        self.channel, self._pause = int(self._choosy), min(2 * self._pause, 1)
        pause = self._pause * random.uniform(0.8, 1.2)
        if now + pause >= self._end:
            raise failure from None
        return pause
