// A router's loop: validate what one peer sends, and sign the valid routes for another.
// It reads UPDATEs as lines of hex. For each valid one it prints its line's number and the new
// path.
#include <cstdint>
#include <iostream>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "client/batcher.h"

namespace v1 = pathseal::v1;
using pathseal::client::Client;

static absl::Status Forward(const Client& client, const std::string& key, uint32_t peer_as,
                            uint32_t local_as, uint32_t target_as) {
  v1::ValidatePathsRequest inbound;
  inbound.mutable_session()->set_peer_as(peer_as);
  inbound.mutable_session()->set_local_as(local_as);
  pathseal::client::ValidatePathsBatcher validator(client, inbound);

  v1::SignPathsRequest outbound;
  outbound.set_key_name(key);
  outbound.add_targets()->set_asn(target_as);
  pathseal::client::SignPathsBatcher signer(client, outbound);

  absl::Status status;
  std::string hex;
  for (int line = 1; status.ok() && std::getline(std::cin, hex); ++line) {
    absl::StripAsciiWhitespace(&hex);
    if (hex.empty()) continue;
    v1::Route route;
    if (!absl::HexStringToBytes(hex, route.mutable_update())) {
      std::cerr << line << ": not hex\n";
      continue;
    }
    const auto announce = [line](const absl::StatusOr<std::vector<std::string>>& paths) {
      if (paths.ok()) std::cout << line << " " << absl::BytesToHexString(paths->front()) << "\n";
      return paths.status();
    };
    status = validator.Add(route, [=, &signer](const absl::StatusOr<v1::PathResult>& result) {
      if (!result.ok()) return result.status();  // Says nothing about the route: do not drop it.
      if (result->state() == v1::PATH_STATE_VALID) return signer.Add(route, announce);
      std::cerr << line << ": " << result->detail() << "\n";
      return absl::OkStatus();
    });
  }
  // A router would also flush whenever its peer pauses.
  status.Update(validator.Flush());
  status.Update(signer.Flush());
  return status;
}

int main(int argc, char** argv) {
  uint32_t peer_as = 0, local_as = 0, target_as = 0;
  if (argc != 6 || !absl::SimpleAtoi(argv[3], &peer_as) || !absl::SimpleAtoi(argv[4], &local_as) ||
      !absl::SimpleAtoi(argv[5], &target_as)) {
    std::cerr << "Usage: router ADDRESS KEY PEER_AS LOCAL_AS TARGET_AS < UPDATES\n";
    return 2;
  }
  const absl::Status status = Forward(Client(argv[1]), argv[2], peer_as, local_as, target_as);
  if (!status.ok()) std::cerr << "router: " << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
