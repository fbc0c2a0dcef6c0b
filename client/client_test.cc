// The library against a real server. The command line's tests cover the plain calls.
#include "client/client.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <future>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/limits.h"
#include "client/async_client.h"
#include "client/batcher.h"
#include "client/server_fixture.h"

namespace pathseal::client {
namespace {

using Signed = absl::StatusOr<v1::BatchSignResponse>;

TEST_F(ClientTest, StreamKeepsOrderWithinItsWindowAndOutlivesABadBatch) {
  const auto stream = Connect({.window = 3}).StreamSign();  // It outlives its client too.
  std::vector<int> expected, sizes;
  for (int i = 0; i < 60; ++i) {
    const bool is_bad = i % 7 == 3;
    expected.push_back(is_bad ? -1 : (i % 2 == 0 ? 300 : 1) + i);
    const auto keep = [&](const Signed& response) {
      EXPECT_TRUE(response.ok() || absl::IsNotFound(response.status())) << response.status();
      sizes.push_back(response.ok() ? response->signatures_size() : -1);
      return absl::OkStatus();
    };
    ASSERT_TRUE(stream->Send(is_bad ? Batch(1, "absent") : Batch(expected.back()), keep).ok());
    EXPECT_LE(expected.size() - sizes.size(), 3U);
    if (i == 30) ASSERT_TRUE(stream->Flush().ok());
  }
  ASSERT_TRUE(stream->Flush().ok());
  EXPECT_EQ(sizes, expected);
}

TEST_F(ClientTest, AsynchronousCallsOverlapAndOutliveTheirClient) {
  std::vector<std::promise<int>> sizes(20);
  std::vector<Pending> calls;
  calls.reserve(sizes.size());
  for (size_t i = 0; i < sizes.size(); ++i) {
    calls.push_back(AsyncClient(Connect()).BatchSign(
        Batch(i, i == 3 ? "absent" : "key"), [&, i](const Signed& response) {
          sizes[i].set_value(response.ok() ? response->signatures_size()
                                           : -response.status().raw_code());
        }));
  }
  for (int i = 0; i < 20; ++i) EXPECT_EQ(sizes[i].get_future().get(), i == 3 ? -5 : i);
}

TEST_F(ClientTest, ACancelledWatchIsSilentAndAnotherHearsWhyItEnds) {
  const AsyncClient client(Connect());
  std::array<std::promise<void>, 2> began;
  std::array<std::atomic<int>, 2> ends{};
  std::array<Pending, 2> watches;
  for (size_t i = 0; i < 2; ++i) {
    watches[i] = client.WatchRouterKeys([&, i](const auto& change) {
      if (change.ok()) return began[i].set_value();
      ++ends[i];
      ends[i].notify_one();
    });
    began[i].get_future().get();
  }
  watches[0].Cancel();
  server_.reset();
  ends[1].wait(0);
  EXPECT_EQ(ends[0], 0);
}

TEST_F(ClientTest, CallbacksErrorEndsTheStream) {
  const auto stream = Connect().StreamSign();
  int calls = 0;
  const auto refuse = [&](const Signed&) {
    ++calls;
    return absl::AbortedError("enough");
  };
  for (int i = 0; i < 20; ++i) stream->Send(Batch(1), refuse).IgnoreError();
  EXPECT_EQ(stream->Flush(), absl::AbortedError("enough"));
  EXPECT_EQ(calls, 1);
}

TEST_F(ClientTest, StreamMayBeDroppedAtAnyPoint) {
  const Client client = Connect();
  for (int batches = 0; batches < 3; ++batches) {
    const auto stream = client.StreamSign();
    const auto ignore = [](const Signed&) { return absl::OkStatus(); };
    for (int i = 0; i < batches; ++i) ASSERT_TRUE(stream->Send(Batch(100), ignore).ok());
  }
  EXPECT_TRUE(client.CheckHealth().ok());
}

TEST_F(ClientTest, MessagesMayPassGrpcsDefaultLimitButNotOurs) {
  const Client client = Connect();
  const Signed response = client.BatchSign(Batch(65536));
  ASSERT_TRUE(response.ok()) << response.status();
  EXPECT_GT(response->ByteSizeLong(), 4U << 20);

  v1::BatchSignRequest huge = Batch(1);
  huge.mutable_items(0)->mutable_message()->resize(kMaxMessageBytes);
  const auto stream = client.StreamSign();
  stream->Send(huge, [](const Signed&) { return absl::OkStatus(); }).IgnoreError();
  EXPECT_TRUE(absl::IsResourceExhausted(stream->Flush())) << stream->Flush();
}

TEST_F(ClientTest, WithoutAServerEverythingIsUnavailable) {
  const Client client = Connect();
  server_.reset();
  EXPECT_TRUE(absl::IsUnavailable(client.CheckHealth()));
  EXPECT_TRUE(absl::IsUnavailable(client.WatchRouterKeys([](const auto&) { return true; })));
  const auto stream = client.StreamSign();
  stream->Send(Batch(1), [](const Signed&) { return absl::OkStatus(); }).IgnoreError();
  EXPECT_TRUE(absl::IsUnavailable(stream->Flush()));
}

TEST_F(ClientTest, BatchersAnswerEachItemInItsTurn) {
  constexpr int kItems = 2 * kBatchItems + 50;
  const Client client = Connect();
  SignBatcher signer(client, Batch(0));
  VerifyBatcher verifier(client);
  std::string outcomes, expected;
  const auto note = [&](const absl::StatusOr<bool>& valid) {
    outcomes += !valid.ok() ? 'e' : *valid ? 'y' : 'n';
    return absl::OkStatus();
  };
  for (int i = 0; i < kItems; ++i) {
    v1::SignItem item;
    if (i % 7 != 0) item.set_message(absl::StrCat(i));
    if (i % 7 != 0) expected += i % 5 == 0 ? 'e' : i % 3 == 0 ? 'n' : 'y';
    const auto verify = [&, i](const absl::StatusOr<std::string>& signature) {
      EXPECT_EQ(absl::IsInvalidArgument(signature.status()), i % 7 == 0) << i;
      if (!signature.ok()) return absl::OkStatus();
      v1::VerifyRequest request;
      request.mutable_key()->set_name(i % 5 == 0 ? "absent" : "key");
      request.set_message(absl::StrCat(i % 3 == 0 ? -i : i));
      request.set_signature(*signature);
      return verifier.Add(request, note);
    };
    ASSERT_TRUE(signer.Add(item, verify).ok());
  }
  ASSERT_TRUE(signer.Flush().ok());
  ASSERT_TRUE(verifier.Flush().ok());
  EXPECT_EQ(outcomes, expected);
}

TEST_F(ClientTest, ABatcherStaysWithTheKeyThatItFirstUsed) {
  const Client client = Connect();
  SignBatcher signer(client, Batch(0, "later"));
  const auto sign = [&] {
    absl::Status outcome = absl::UnknownError("no answer");
    const auto keep = [&](const absl::StatusOr<std::string>& signature) {
      outcome = signature.status();
      return absl::OkStatus();
    };
    EXPECT_TRUE(signer.Add(Batch(1).items(0), keep).ok() && signer.Flush().ok());
    return outcome.code();
  };
  EXPECT_EQ(sign(), absl::StatusCode::kNotFound);
  v1::CreateKeyRequest create;
  create.set_name("later");
  v1::DeleteKeyRequest deletion;
  deletion.set_name("later");
  deletion.set_ski(client.CreateKey(create).value().ski());
  EXPECT_EQ(sign(), absl::StatusCode::kOk);
  ASSERT_TRUE(client.DeleteKey(deletion).ok() && client.CreateKey(create).ok());
  EXPECT_EQ(sign(), absl::StatusCode::kFailedPrecondition);
}

TEST_F(ClientTest, TheEnvironmentNamesTheServerAndBadSettingsFailEveryCall) {
  setenv("PATHSEAL_SERVER", server_->address().c_str(), 1);
  setenv("PATHSEAL_SERVER_CA", "/absent", 1);
  EXPECT_TRUE(Client().CheckHealth().ok());
  const Client client("127.0.0.1:1");
  for (const char* variable : {"PATHSEAL_SERVER", "PATHSEAL_SERVER_CA"}) unsetenv(variable);
  for (const absl::Status& status :
       {client.CheckHealth(), client.StreamSign()->Flush(), client.StreamEcdh()->Flush(),
        client.ImportKey({}).status(), client.WatchRouterKeys([](const auto&) { return true; })}) {
    EXPECT_EQ(status.message(), "cannot read the TLS file /absent, or it is not PEM");
  }
}

TEST_F(ClientTest, BatcherCutsBatchesByBytesAndEndsOnACallbacksError) {
  SignBatcher signer(Connect(), Batch(0));
  v1::SignItem item;
  item.mutable_message()->resize(kMaxMessageBytes / 16);
  int answered = 0;
  const auto count = [&](const absl::StatusOr<std::string>& signature) {
    return ++answered < 18 ? signature.status() : absl::AbortedError("enough");
  };
  for (int i = 0; i < 20; ++i) signer.Add(item, count).IgnoreError();
  EXPECT_EQ(signer.Flush(), absl::AbortedError("enough"));
  EXPECT_EQ(signer.Add({}, count), absl::AbortedError("enough"));
  EXPECT_EQ(answered, 18);
}

TEST_F(ClientTest, BatchersOfSecretsAndPaths) {
  const Client client = Connect();
  v1::CreateKeyRequest create;
  create.set_name("router");
  create.set_purpose(v1::KEY_PURPOSE_BGPSEC);
  create.set_asn(64496);
  const absl::StatusOr<v1::Key> key = client.CreateKey(create);
  ASSERT_TRUE(key.ok());
  std::vector<size_t> sizes;

  EcdhBatcher agreer(client);
  const auto note_secret = [&](const absl::StatusOr<v1::EcdhResponse>& result) {
    sizes.push_back(result.ok() ? result->shared_secret().size() : 0);
    return absl::OkStatus();
  };
  v1::PublicKey peer;
  for (const std::string& data : {std::string("junk"), key->public_key()}) {
    peer.set_data(data);
    ASSERT_TRUE(agreer.Add(peer, note_secret).ok());
  }
  ASSERT_TRUE(agreer.Flush().ok());

  v1::SignPathsRequest common;
  common.set_key_name("router");
  for (const uint32_t asn : {1, 2, 3}) common.add_targets()->set_asn(asn);
  SignPathsBatcher signer(client, common);
  const auto note_paths = [&](const absl::StatusOr<std::vector<std::string>>& paths) {
    sizes.push_back(paths.ok() ? paths->size() - std::ranges::count(*paths, "") : 0);
    return absl::OkStatus();
  };
  v1::Route route;
  route.set_nlri(std::string(1, '\0'));
  route.set_originate(true);
  for (const uint32_t afi : {1, 9, 2}) {
    route.set_afi(afi);
    ASSERT_TRUE(signer.Add(route, note_paths).ok());
  }
  ASSERT_TRUE(signer.Flush().ok());
  EXPECT_EQ(sizes, (std::vector<size_t>{0, 32, 3, 0, 3}));
}

TEST_F(ClientTest, WatchStartsWithThePresentKeySetAndStopsOnRequest) {
  const Client client = Connect();
  std::string id;
  const absl::Status status =
      client.WatchRouterKeys([&](const v1::WatchRouterKeysResponse& change) {
        id = change.key_set_id();
        return false;
      });
  EXPECT_TRUE(status.ok()) << status;
  EXPECT_FALSE(id.empty());
  EXPECT_EQ(id, client.ListRouterKeys({})->key_set_id());
}

}  // namespace
}  // namespace pathseal::client
