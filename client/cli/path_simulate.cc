// `path simulate`: the dump that there would be if every AS signed. It needs no server.
#include <algorithm>
#include <map>

#include "base/byte_reader.h"
#include "base/status.h"
#include "bgpsec/extend.h"
#include "bgpsec/mrt/writer.h"
#include "client/cli/io/interrupt.h"
#include "client/cli/io/output.h"
#include "client/cli/local_signer.h"
#include "client/cli/paths.h"
#include "client/cli/router_key_file.h"
#include "crypto/curves/registry.h"

namespace pathseal::cli {
namespace {

struct Signer {
  uint32_t asn;
  uint32_t pcount;
};

// Origin first. The error is a reason for which BGPsec could not have carried the route.
absl::StatusOr<std::vector<Signer>> SignersOf(const io::FoundRoute& found, uint32_t local_as) {
  const absl::StatusOr<bgpsec::AsPath> as_path = found.AsPath();
  if (!as_path.ok()) return BadInput("a malformed AS_PATH");
  std::vector<Signer> signers;
  for (const bgpsec::AsPathSegment& segment : *as_path) {
    if (segment.type != bgpsec::AsPathSegment::Type::kSequence) {
      return BadInput("an AS_SET or a confederation segment");
    }
    for (const uint32_t asn : segment.asns) {
      if (asn == 0 || asn == local_as) return BadInput("AS 0 or the local AS in the path");
      if (signers.empty() || signers.back().asn != asn) signers.push_back({asn, 0});
      if (++signers.back().pcount > 255) return BadInput("a pCount above 255");
    }
  }
  if (signers.empty()) return BadInput("an empty AS_PATH");
  std::ranges::reverse(signers);
  return signers;
}

class Simulation {
 public:
  Simulation(uint32_t local_as, io::Output& output) : local_as_(local_as), output_(output) {}

  absl::Status Add(const io::FoundRoute& found) {
    if (!found.is_from_mrt()) return BadInput(found.file, " is not an MRT dump");
    ASSIGN_OR_RETURN(const bgpsec::Session session, SessionOf(found, {.local_as = local_as_}));
    if (keys_.size() > kMostAses) return BadInput("the input has over ", kMostAses, " ASes");
    if (const absl::Status status = Sign(found, session.local_as); !status.ok()) {
      ++left_out_[std::string(status.message())];
    }
    return records_.size() < 1 << 20 ? absl::OkStatus()
                                     : output_.Write(std::exchange(records_, {}));
  }

  absl::Status Finish(io::Output& keys_output) {
    if (routes_ == 0) return BadInput("the input has no route that could be signed");
    ValidatorJson json;
    for (const auto& [asn, key] : keys_) json.Add(asn, key.key.public_key());
    RETURN_IF_ERROR(keys_output.Commit(std::move(json).Finish()));
    return output_.Commit(records_);
  }

  std::vector<io::Cell::Field> Figures() const {
    uint64_t left_out = 0;
    for (const auto& [reason, count] : left_out_) left_out += count;
    return {{"routes", routes_},
            {"signatures", signatures_},
            {"keys", keys_.size()},
            {"bgpsec_path_bytes", path_bytes_},
            {"left_out", left_out}};
  }

  const std::map<std::string, uint64_t>& left_out() const { return left_out_; }

 private:
  struct Key {
    crypto::PrivateKey key;
    crypto::Ski ski;
  };

  struct SignedHop {
    crypto::Digest digest;
    crypto::EncodedSignature signature;
  };

  const Key& KeyOf(uint32_t asn) {
    if (const auto known = keys_.find(asn); known != keys_.end()) return known->second;
    crypto::PrivateKey key = signer_.NewKey();
    const crypto::Ski ski = key.public_key().ComputeSki();
    return keys_.emplace(asn, Key{std::move(key), ski}).first->second;
  }

  // A router signs a hop once, however many peers it reaches in the end. A dump of a table lists a
  // prefix's routes together, so it is enough to remember recent hops. The digest covers the AS.
  const crypto::EncodedSignature& SignatureOf(const Key& key, const crypto::Digest& digest) {
    SignedHop& hop = recent_[LoadU16(digest.bytes.data()) % recent_.size()];
    if (!std::ranges::equal(hop.digest.view(), digest.view()))
      hop = {digest, signer_.Sign(key.key, digest.view())};
    return hop.signature;
  }

  absl::Status Sign(const io::FoundRoute& found, uint32_t local_as) {
    ASSIGN_OR_RETURN(const std::vector<Signer> signers, SignersOf(found, local_as));
    const bgpsec::mrt::Entry& entry = *found.entry;
    bgpsec::OutgoingRoute route{.prefix = entry.prefix};
    ByteView value;
    for (size_t i = 0; i < signers.size(); ++i) {
      const bgpsec::Target target{.asn = i + 1 < signers.size() ? signers[i + 1].asn : local_as,
                                  .pcount = signers[i].pcount};
      const auto extension = bgpsec::Extension::Create(route, signers[i].asn, target);
      if (!extension.ok()) return BadInput("a path too long for a BGP message");
      const Key& key = KeyOf(signers[i].asn);
      const auto& signature = SignatureOf(key, extension->ComputeDigest(scratch_));
      std::vector<uint8_t>& buffer = buffers_[i % 2];  // The other one holds the older hops.
      buffer.resize(extension->max_size());
      value = extension->Write(key.ski, signature.view(), buffer);
      ASSIGN_OR_RETURN(route.path, bgpsec::Path::Parse(value));
    }
    const auto update = bgpsec::BuildSignedUpdate(entry.prefix, entry.next_hop, value);
    if (!update.ok()) return BadInput("a path too long for a BGP message");
    // The newest signer is the peer, which it is not in the dump behind iBGP or a route server.
    bgpsec::mrt::AppendMessageRecord(records_,
                                     {.time = entry.time,
                                      .peer_as = signers.back().asn,
                                      .local_as = local_as,
                                      .peer_address = entry.peer_address},
                                     AsBytes(*update));
    ++routes_;
    signatures_ += signers.size();
    path_bytes_ += value.size();
    return absl::OkStatus();
  }

  const uint32_t local_as_;
  io::Output& output_;
  LocalSigner signer_{crypto::P256()};
  std::map<uint32_t, Key> keys_;
  std::vector<SignedHop> recent_{size_t{1} << 14};
  std::vector<uint8_t> scratch_, buffers_[2];
  std::string records_;  // Not yet written.
  uint64_t routes_ = 0, signatures_ = 0, path_bytes_ = 0;
  std::map<std::string, uint64_t> left_out_;  // By reason.
};

}  // namespace

Outcome PathSimulate(const Common& common, const PathSimulateOptions& options) {
  if (io::IsSameFile(options.output, options.keys_output)) {
    return BadInput("--output and --keys-output must differ");
  }
  io::CatchInterrupts();  // So that no partial file stays behind.
  const auto& inputs = options.input.paths;
  ASSIGN_OR_RETURN(auto output, io::Output::Create(options.output, io::Secrecy::kPublic, inputs));
  if (output->is_terminal()) return BadInput("MRT is binary; give --output a file or a pipe");
  ASSIGN_OR_RETURN(auto keys,
                   io::Output::Create(options.keys_output, io::Secrecy::kPublic, inputs));
  Simulation simulation(options.local_as, *output);
  const auto add = [&](const io::FoundRoute& found) { return simulation.Add(found); };
  ASSIGN_OR_RETURN(const uint64_t damage, io::ForEachRoute(options.input, {"Signing", add}));
  for (const auto& [reason, count] : simulation.left_out()) {
    io::Warn(absl::StrCat("left out ", io::Counted(count, "route"), " with ", reason));
  }
  RETURN_IF_ERROR(simulation.Finish(*keys));
  if (options.output != "-" && options.keys_output != "-") {
    io::PrintRecord(common.format, simulation.Figures());
  }
  return damage == 0 ? Exit::kOk : Exit::kError;
}

}  // namespace pathseal::cli
