"""One caller sends the dearest work that there is, and a router asks for a few verdicts."""

import asyncio
import random
import time

import grpc
from pathseal.v1 import bgpsec_pb2, crypto_pb2, keys_pb2

from tests.e2e.harness import CHANNEL_OPTIONS, PATIENCE
from tests.e2e.oracle import SignedPath
from tests.soak.traffic import Traffic

# How many calls are open at once, and how many verifications each has.
LOADS = [(8, 3000), (256, 8)]
ROUTES = 16


class Hog:
    """Verifies one signature under keys on sect571r1 that did not make it."""

    def __init__(self, server) -> None:
        key = server.keys.CreateKey(keys_pb2.CreateKeyRequest(name="hog", curve="sect571r1"))
        signature = server.crypto.Sign(
            crypto_pb2.SignRequest(key_name="hog", message=b"m")
        ).signature
        self.item = {"message": b"m", "signature": signature}
        peers = [{"data": key.public_key}] * max(items for _, items in LOADS)
        agreed = server.crypto.BatchEcdh(crypto_pb2.BatchEcdhRequest(peers=peers))
        self.keys = [{"public_key": {"data": each.ephemeral_public_key}} for each in agreed.results]

    def request(self, items: int) -> bytes:
        return crypto_pb2.BatchVerifyRequest(
            keys=random.sample(self.keys, items),
            items=[self.item | {"key_index": i} for i in range(items)],
        ).SerializeToString()

    async def keep_calling(self, channel, request: bytes, faults: list[str]) -> None:
        while True:
            response = await Traffic.call(channel, "BatchVerify", request, timeout=None)
            verdicts = crypto_pb2.BatchVerifyResponse.FromString(response).verdicts
            if set(verdicts) != {crypto_pb2.VERDICT_INVALID}:
                faults.append("BatchVerify on sect571r1: a wrong answer")


async def longest_wait(channel, routers, seconds: float, faults: list[str]) -> float:
    """For the verdicts on a batch of routes with four hops each."""
    waits, end = [], time.monotonic() + seconds
    routes = []
    for _ in range(ROUTES):
        path, hops = SignedPath(), random.sample(routers, 4)
        for hop, target in zip(hops, [*(hop.asn for hop in hops[1:]), 1], strict=True):
            path = path.extended(hop, target)
        routes.append(path.route())
    request = bgpsec_pb2.ValidatePathsRequest(
        session={"local_as": 1, "skip_peer_check": True}, routes=routes
    ).SerializeToString()
    while not waits or time.monotonic() < end:
        await asyncio.sleep(0.05)
        start = time.monotonic()
        response = await Traffic.call(channel, "ValidatePaths", request, PATIENCE)
        waits.append(time.monotonic() - start)
        results = bgpsec_pb2.ValidatePathsResponse.FromString(response).results
        if [result.state for result in results] != [bgpsec_pb2.PATH_STATE_VALID] * ROUTES:
            faults.append("ValidatePaths beside a hog: a wrong answer")
    return max(waits)


async def waits_beside_hogs(server, port: str, routers, seconds: float, faults: list[str]):
    """The longest wait in each case. The hog comes in on `port`."""
    hog, waits = Hog(server), {}
    for calls, items in LOADS:
        async with grpc.aio.insecure_channel(port, CHANNEL_OPTIONS) as own:
            requests = [hog.request(items) for _ in range(calls)]
            load = asyncio.gather(*(hog.keep_calling(own, each, faults) for each in requests))
            for listener, target in (("the same", port), ("another", server.target)):
                async with grpc.aio.insecure_channel(target, CHANNEL_OPTIONS) as channel:
                    case = f"{calls} calls of {items}, on {listener} listener"
                    waits[case] = await longest_wait(channel, routers, seconds, faults)
            if not load.cancel():
                faults.append(f"the hog was stopped: {load.exception()}")
            await asyncio.gather(load, return_exceptions=True)
    return waits
