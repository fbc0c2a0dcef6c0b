// A real server for each test, with the signing key "key".
#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <string>

#include "client/cli/demo/temporary_server.h"
#include "client/client.h"

namespace pathseal::client {

class ClientTest : public testing::Test {
 protected:
  void SetUp() override {
    auto server = demo::TemporaryServer::Start(R"({"bgpsec_keys": []})", [](const std::string& at) {
      return Client(at).CheckHealth().ok();
    });
    ASSERT_TRUE(server.ok()) << server.status();
    server_ = *std::move(server);
    v1::CreateKeyRequest request;
    request.set_name("key");
    ASSERT_TRUE(Connect().CreateKey(request).ok());
  }

  Client Connect(const ClientOptions& options = {}) const {
    return Client(server_->address(), options);
  }

  static v1::BatchSignRequest Batch(size_t items, const std::string& key = "key") {
    v1::BatchSignRequest request;
    request.set_key_name(key);
    for (size_t i = 0; i < items; ++i) request.add_items()->set_message("m");
    return request;
  }

  std::unique_ptr<demo::TemporaryServer> server_;
};

}  // namespace pathseal::client
