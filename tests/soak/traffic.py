"""The requests of the soak, and what each must get for an answer."""

import asyncio
import itertools
import os
import random
from array import array
from collections import Counter

import grpc
from cryptography.hazmat.primitives.asymmetric.utils import encode_dss_signature
from grpc import StatusCode
from pathseal.v1 import bgpsec_pb2, crypto_pb2, keys_pb2

from tests.e2e.harness import CHANNEL_OPTIONS, METHODS
from tests.e2e.oracle import Key, SignedPath, verifies, write_router_keys

BATCH = 1024
OVERLOADED = (StatusCode.RESOURCE_EXHAUSTED, StatusCode.DEADLINE_EXCEEDED)


class Traffic:
    """Batches are encoded once, so that this client can outrun the server."""

    def __init__(self, server, routers, keys_file) -> None:
        self.routers, self.keys_file = routers, keys_file
        self.channels = [
            grpc.aio.insecure_channel(server.target, CHANNEL_OPTIONS) for _ in range(4)
        ]
        self.signer, own = Key(), Key()
        self.done = 0.0  # Batches that were answered, each by its weight.
        self.counts = Counter()
        self.faults = []
        self.nonces = array("Q")  # 64 bits of each r.
        self.batches = [
            self.signing(self.signer.store(server)),
            self.verification(),
            self.validation(),
            self.agreement(own, own.store(server, "ECDH")),
        ]
        self.weights = {method: 1.0 for method, *_ in self.batches}
        self.take_turns(self.batches)

    def take_turns(self, batches):
        self.turns = itertools.cycle(itertools.product(self.channels, batches))

    def signing(self, name):
        def check(response):
            signatures = response.signatures
            self.nonces.frombytes(b"".join(signature[:8] for signature in signatures))
            sample = random.choice(signatures)
            der = encode_dss_signature(int.from_bytes(sample[:32]), int.from_bytes(sample[32:]))
            return len(signatures) == BATCH and verifies(self.signer.spki, der, b"m")

        request = crypto_pb2.BatchSignRequest(
            key_name=name,
            items=[{"message": b"m"}] * BATCH,
            options={"encoding": "SIGNATURE_ENCODING_P1363"},
        )
        return "BatchSign", request.SerializeToString(), crypto_pb2.BatchSignResponse, check

    def verification(self):
        keys = [Key() for _ in range(256)]
        bad = [i % 37 == 5 for i in range(BATCH)]
        items = [
            {
                "key_index": i % 256,
                "message": b"x" if wrong else b"m",
                "signature": keys[i % 256].sign(b"m"),
            }
            for i, wrong in enumerate(bad)
        ]
        request = crypto_pb2.BatchVerifyRequest(keys=[key.ref for key in keys], items=items)
        wanted = [
            crypto_pb2.VERDICT_INVALID if wrong else crypto_pb2.VERDICT_VALID for wrong in bad
        ]
        return (
            "BatchVerify",
            request.SerializeToString(),
            crypto_pb2.BatchVerifyResponse,
            lambda response: response.verdicts == wanted,
        )

    def validation(self):
        bad = [i % 29 == 3 for i in range(BATCH // 4)]
        routes = []
        for wrong in bad:
            origin, peer = random.sample(self.routers, 2)
            routes.append(SignedPath().extended(origin, peer.asn + wrong).extended(peer, 1).route())
        request = bgpsec_pb2.ValidatePathsRequest(
            session={"local_as": 1, "skip_peer_check": True}, routes=routes
        )
        wanted = [
            bgpsec_pb2.PATH_STATE_NOT_VALID if wrong else bgpsec_pb2.PATH_STATE_VALID
            for wrong in bad
        ]
        return (
            "ValidatePaths",
            request.SerializeToString(),
            bgpsec_pb2.ValidatePathsResponse,
            lambda response: [result.state for result in response.results] == wanted,
        )

    def agreement(self, own, name):
        peers = [Key() for _ in range(BATCH)]
        request = crypto_pb2.BatchEcdhRequest(key_name=name, peers=[peer.inline for peer in peers])
        wanted = crypto_pb2.BatchEcdhResponse(
            results=[{"shared_secret": own.agree(peer.spki)} for peer in peers], ski=own.ski
        )
        return "BatchEcdh", request.SerializeToString(), crypto_pb2.BatchEcdhResponse, wanted.__eq__

    @staticmethod
    def call(channel, method, request, timeout=10):
        path = f"/{METHODS[method].containing_service.full_name}/{method}"
        return channel.unary_unary(path)(request, timeout=timeout)

    async def send_batch(self):
        channel, (method, request, response_type, is_right) = next(self.turns)
        try:
            response = await self.call(channel, method, request)
        except grpc.RpcError as error:
            self.counts[error.code().name] += 1
            if error.code() not in OVERLOADED:
                self.faults.append(f"{method}: {error.code().name}")
            return
        if not is_right(response_type.FromString(response)):
            self.faults.append(f"{method}: a wrong answer")
        self.done += self.weights[method]

    async def churn_a_key(self):
        name, channel = os.urandom(8).hex(), random.choice(self.channels)

        async def insist(method, request):
            while True:
                try:
                    return await self.call(channel, method, request.SerializeToString(), 60)
                except grpc.RpcError as error:
                    if error.code() != StatusCode.RESOURCE_EXHAUSTED:
                        raise
                    await asyncio.sleep(0.01)

        key = keys_pb2.Key.FromString(
            await insist("CreateKey", keys_pb2.CreateKeyRequest(name=name))
        )
        sign = crypto_pb2.SignRequest(key_name=name, message=b"m")
        signed = crypto_pb2.SignResponse.FromString(await insist("Sign", sign))
        await insist("DeleteKey", keys_pb2.DeleteKeyRequest(name=name, ski=key.ski))
        gone = await self.call(channel, "Sign", sign.SerializeToString()).code()
        if not verifies(key.public_key, signed.signature, b"m") or gone != StatusCode.NOT_FOUND:
            self.faults.append("a key's life went wrong")
        self.counts["keys churned"] += 1

    async def misbehave(self):
        """Cancels one call, lets one expire, sends one damaged, and changes the router keys."""
        channel, (method, request, *_) = random.choice(self.channels), random.choice(self.batches)
        cancelled = self.call(channel, method, request)
        await asyncio.sleep(random.uniform(0, 0.02))
        cancelled.cancel()
        await self.call(channel, method, request, 0.005).code()
        damaged = request[: random.randrange(len(request))] + b"\xff" * 20
        code = await self.call(channel, method, damaged).code()
        if code not in (StatusCode.INVALID_ARGUMENT, StatusCode.OK, *OVERLOADED):
            self.faults.append(f"a damaged {method}: {code.name}")
        self.counts["rounds of misbehaviour"] += 1
        if self.counts["rounds of misbehaviour"] % 10 == 0:
            write_router_keys(self.keys_file, [*self.routers, Key(7)])

    def repeated_nonces(self) -> int:
        """In parts, since one set of them all would take gigabytes."""
        parts = [array("Q") for _ in range(256)]
        for nonce in self.nonces:
            parts[nonce & 255].append(nonce)
        return sum(len(part) - len(set(part)) for part in parts)
