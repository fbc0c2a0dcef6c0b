#include "client/merger.h"

#include <gtest/gtest.h>

#include <atomic>
#include <latch>
#include <thread>

#include "absl/strings/str_cat.h"
#include "client/server_fixture.h"

namespace pathseal::client {
namespace {

void OnThreads(int count, const std::function<void(int)>& work) {
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int i = 0; i < count; ++i) threads.emplace_back(work, i);
}

template <class Response>
std::string Spelt(const absl::StatusOr<Response>& response) {
  return response.ok() ? "ok: " + response->SerializeAsString() : response.status().ToString();
}

// The requests must give the same outcome each time. All of them at once must get, in batches, what
// each gets alone. `Merger` is driven directly, so that the test can hold a call in flight.
template <class Request, class Response, class BatchRequest, class BatchResponse>
void ExpectAsAlone(const Client& client,
                   absl::StatusOr<Response> (Client::*alone)(const Request&) const,
                   absl::StatusOr<BatchResponse> (Client::*batched)(const BatchRequest&) const,
                   const std::vector<Request>& requests) {
  std::vector<std::string> expected;
  expected.reserve(requests.size());
  for (const Request& request : requests) expected.push_back(Spelt((client.*alone)(request)));

  Merger<Request> merger;
  std::atomic<bool> shared = false;
  const auto call = [&](int i, const std::function<void()>& in_flight) {
    const auto response = merger.Call(
        requests[i], Deadline::max(),
        [&] {
          in_flight();
          return (client.*alone)(requests[i]);
        },
        [&](const BatchRequest& batch) {
          auto results = (client.*batched)(batch);
          if (results.ok() && Batch<BatchRequest>::Count(*results) > Width(batch)) shared = true;
          return results;
        });
    EXPECT_EQ(Spelt(response), expected[i]) << i;
  };
  // A slow machine may start the threads too far apart, so it gets more tries.
  for (int round = 0; round < 3 || (!shared && round < 1000); ++round) {
    call(0, [&] {
      std::latch ready(requests.size());
      OnThreads(requests.size(), [&](int i) {
        ready.arrive_and_wait();
        call(i, [] {});
      });
    });
  }
  EXPECT_TRUE(shared);
}

v1::SignRequest RepeatableSign(const std::string& message) {
  v1::SignRequest request;
  request.set_key_name("key");
  request.set_message(message);
  request.mutable_options()->set_nonce_source(v1::NONCE_SOURCE_DETERMINISTIC);
  return request;
}

TEST_F(ClientTest, MergedSignaturesAreAsAlone) {
  std::vector<v1::SignRequest> requests(12);
  for (int i = 0; i < 12; ++i) requests[i] = RepeatableSign(absl::StrCat(i));
  requests[1].set_digest("short");
  requests[2].set_digest(std::string(32, 'd'));
  requests[3].clear_input();
  requests[4].set_key_name("absent");
  requests[5].set_ski(std::string(20, 's'));
  requests[6].mutable_options()->set_encoding(v1::SIGNATURE_ENCODING_P1363);
  requests[7].set_message(std::string(100'000, 'm'));
  ExpectAsAlone(Connect(), &Client::Sign, &Client::BatchSign, requests);
}

TEST_F(ClientTest, MergedVerdictsAreAsAloneWithTheirReasons) {
  const Client client = Connect();
  std::vector<v1::VerifyRequest> requests(10);
  for (int i = 0; i < 10; ++i) {
    requests[i].mutable_key()->set_name("key");
    requests[i].set_message(absl::StrCat(i));
    requests[i].set_signature(client.Sign(RepeatableSign(absl::StrCat(i))).value().signature());
  }
  requests[1].set_message("other");
  requests[2].set_signature("malformed");
  requests[3].mutable_key()->set_name("absent");
  requests[4].mutable_key()->mutable_public_key()->set_data("no key");
  requests[5].mutable_options()->set_hash(v1::HASH_SHA384);
  requests[6].mutable_options()->set_hash(static_cast<v1::Hash>(99));
  ExpectAsAlone(client, &Client::Verify, &Client::BatchVerify, requests);
}

TEST_F(ClientTest, MergedSecretsAreAsAlone) {
  const Client client = Connect();
  std::vector<v1::EcdhRequest> requests(6);
  for (int i = 0; i < 6; ++i) {
    v1::CreateKeyRequest create;
    create.set_name(absl::StrCat("exchange", i));
    create.set_purpose(v1::KEY_PURPOSE_ECDH);
    requests[i].set_key_name("exchange0");
    requests[i].mutable_peer()->set_data(client.CreateKey(create).value().public_key());
  }
  requests[1].clear_peer();
  requests[2].set_key_name("key");
  ExpectAsAlone(client, &Client::Ecdh, &Client::BatchEcdh, requests);
}

TEST_F(ClientTest, MergedRoutesAreSignedAsAlone) {
  const Client client = Connect();
  v1::CreateKeyRequest create;
  create.set_name("edge");
  create.set_purpose(v1::KEY_PURPOSE_BGPSEC);
  create.set_asn(64496);
  ASSERT_TRUE(client.CreateKey(create).ok());
  std::vector<v1::SignPathsRequest> requests(6);
  for (int i = 0; i < 6; ++i) {
    requests[i].set_key_name("edge");
    requests[i].set_nonce_source(v1::NONCE_SOURCE_DETERMINISTIC);
    for (const uint32_t asn : {64497, 64498}) requests[i].add_targets()->set_asn(asn);
    v1::Route& route = *requests[i].add_routes();
    route.set_afi(i % 3 == 1 ? 0 : 1);
    route.set_nlri({8, static_cast<char>(i + 1)});
    route.set_originate(true);
  }
  ExpectAsAlone(client, &Client::SignPaths, &Client::SignPaths, requests);
}

TEST_F(ClientTest, ThreadsOfOneClientGetTheirOwnSignatures) {
  const Client client = Connect();
  OnThreads(32, [&](int thread) {
    for (int i = 0; i < 20; ++i) {
      v1::VerifyRequest check;
      check.mutable_key()->set_name("key");
      check.set_message(absl::StrCat(thread, " ", i));
      check.set_signature(client.Sign(RepeatableSign(check.message())).value().signature());
      if (i % 5 == 0) check.set_message("other");
      EXPECT_EQ(client.Verify(check).value().valid(), i % 5 != 0);
    }
  });
}

TEST(MergerTest, ACallGoesAloneIfItsBatchFailsForAnother) {
  for (const absl::Status& failure : {absl::InvalidArgumentError("another's name"),
                                      absl::DeadlineExceededError("the leader's deadline"),
                                      absl::NotFoundError("everyone's key")}) {
    Merger<v1::SignRequest> merger;
    const auto fail = [&](const auto&) { return absl::StatusOr<v1::BatchSignResponse>(failure); };
    const auto succeed = [] { return absl::StatusOr<v1::SignResponse>(v1::SignResponse()); };
    const auto second_call = [&] { return merger.Call({}, Deadline::max(), succeed, fail); };
    EXPECT_EQ(merger.Call({}, Deadline::max(), second_call, fail).status(),
              absl::IsNotFound(failure) ? failure : absl::OkStatus());
  }
}

}  // namespace
}  // namespace pathseal::client
