#include "plugins/srx/signer.h"

#include <algorithm>
#include <mutex>
#include <shared_mutex>
#include <variant>

#include "absl/strings/escaping.h"
#include "base/status.h"
#include "client/blocking/keys.h"
#include "crypto/curves/registry.h"
#include "crypto/encoding/key_file.h"
#include "crypto/scheme/sign.h"
#include "plugins/host.h"
#include "plugins/srx/messages.h"
#include "proto/wire/writer.h"

namespace pathseal::srx {
namespace {

using plugins::Refusal;

constexpr blocking::Method kSignPaths{.path = "/pathseal.v1.BgpsecService/StreamSignPaths",
                                      .is_stream = true};
constexpr size_t kParserStackBytes = 16 << 10;

// The nonce is hedged, and nothing of it is kept, so neither a fork nor a restore can repeat it.
std::string SignHere(const crypto::PrivateKey& key, const bgpsec::Extension& extension) {
  std::vector<uint8_t> scratch;
  const crypto::Digest digest = extension.ComputeDigest(scratch);
  const ByteView view = digest.view();
  crypto::Nonce nonce;
  crypto::EncodedSignature signature;
  MakeHedgedNonces(key, crypto::BestBackend(), {&view, 1}, {&nonce, 1});
  SignBatch(key, crypto::BestBackend(), {}, {&view, 1}, {&nonce, 1}, {&signature, 1});
  return std::string(AsString(signature.view()));
}

absl::StatusOr<bgpsec::Route> RouteToSign(const Signing& data, std::string& storage) {
  if (data.hashed != nullptr) return RouteIn(*data.hashed, storage);
  if (data.prefix == nullptr)
    return Refusal(kNoPrefix, "the route has neither a prefix nor a hash message");
  bgpsec::Route route = RouteFor(*data.prefix);
  route.originate = true;
  return route;
}

}  // namespace

absl::Status Signer::Add(uint32_t asn, ByteView ski, ByteView data) {
  const auto refuse = [&](std::string_view cause) {
    return Refusal(kBadKey, "the private key ", absl::BytesToHexString(AsString(ski)), " of AS",
                   asn, ": ", cause);
  };
  absl::StatusOr<crypto::AnyKey> parsed = crypto::WipingStack(
      kParserStackBytes, [&] { return crypto::ParseKeyFile(data, crypto::BestBackend()); });
  if (!parsed.ok()) return refuse(parsed.status().message());
  auto* key = std::get_if<crypto::PrivateKey>(&*parsed);
  if (key == nullptr) return refuse("it is a public key");
  if (!std::ranges::equal(key->public_key().ComputeSki(), ski))
    return refuse("that is not its SKI");
  const std::lock_guard lock(lock_);
  keys_.insert_or_assign({asn, std::string(AsString(ski))}, std::move(*key));
  return absl::OkStatus();
}

bool Signer::Remove(uint32_t asn, ByteView ski) {
  const std::lock_guard lock(lock_);
  return keys_.erase({asn, std::string(AsString(ski))}) > 0;
}

void Signer::RemoveAll() {
  const std::lock_guard lock(lock_);
  keys_.clear();
}

void Signer::FindServer() {
  auto found = std::make_shared<blocking::Client>();
  const std::lock_guard lock(lock_);
  server_.swap(found);
  names_.clear();
  listed_ = blocking::Deadline::min();
}

std::shared_ptr<blocking::Client> Signer::Server() {
  if (const std::shared_lock lock(lock_); server_ != nullptr) return server_;
  FindServer();
  return Server();
}

absl::StatusOr<std::string> Signer::NameOnServer(const KeyName& key) {
  const auto missing = [&] {
    return Refusal(kKeyNotFound, "no private key of AS", key.first, " with the SKI ",
                   absl::BytesToHexString(key.second),
                   " is registered, or on the server for this caller");
  };
  {
    const std::shared_lock lock(lock_);
    if (const auto known = names_.find(key); known != names_.end()) return known->second;
    // So that a table under a wrong SKI does not have the keys listed for each route.
    if (blocking::Clock::now() < listed_ + std::chrono::seconds(1)) return missing();
  }
  ASSIGN_OR_RETURN(const std::vector<blocking::Key> stored, ListKeys(*Server()));
  const std::lock_guard lock(lock_);
  names_.clear();
  listed_ = blocking::Clock::now();
  for (const blocking::Key& each : stored) {
    for (const blocking::KeyVersion& version : each.versions) {
      if (each.purpose == blocking::Key::kBgpsec && version.state != blocking::KeyVersion::kRetired)
        names_[{each.asn, version.ski}] = each.name;
    }
  }
  if (const auto known = names_.find(key); known != names_.end()) return known->second;
  return missing();
}

absl::StatusOr<std::string> Signer::SignOnServer(const KeyName& key, const bgpsec::Route& route,
                                                 const bgpsec::Target& target) {
  ASSIGN_OR_RETURN(const std::string name, NameOnServer(key));
  wire::Writer common, item;
  common.Text(1, name);
  common.Nested(3, [&] {
    common.Number(1, target.asn);
    common.Varint(wire::Tag(2, wire::Type::kVarint));  // Even 0, since an absent pCount is 1.
    common.Varint(target.pcount);
    common.Number(3, target.in_confederation);
  });
  common.Bytes(5, AsBytes(key.second));
  item.Nested(2, [&] {
    item.Number(2, route.afi);
    item.Number(3, route.safi);
    item.Bytes(4, route.nlri);
    item.Bytes(5, route.bgpsec_path);
    item.Number(6, route.originate);
  });
  const absl::StatusOr<blocking::Share> share =
      Server()->CallMerged(kSignPaths, common.bytes(), item.bytes());
  if (absl::IsNotFound(share.status()) || absl::IsFailedPrecondition(share.status())) {
    const std::lock_guard lock(lock_);
    if (blocking::Clock::now() >= listed_ + std::chrono::seconds(1))
      names_.erase(key);  // It may have another name now.
  }
  RETURN_IF_ERROR(share.status());
  ASSIGN_OR_RETURN(const ByteView value, share->ResultIn(1, 2));
  ASSIGN_OR_RETURN(const bgpsec::Path path, bgpsec::Path::Parse(value));
  if (!path.is_signed() || path.segment(0).asn != key.first)
    return absl::InternalError("the server has signed for another AS");
  const ByteView newest = path.signatures();
  return std::string(
      AsString(newest.subspan(bgpsec::kSignatureHeaderSize, LoadU16(&newest[bgpsec::kSkiSize]))));
}

absl::Status Signer::Sign(Signing& data) {
  if (data.segment == nullptr || data.ski == nullptr)
    return Refusal(kNoData, "the host gave no segment or no SKI");
  if ((data.segment->flags & ~bgpsec::kConfedSegmentFlag) != 0)
    return Refusal(kSyntax, "the segment has flags that are not assigned");
  const ByteView ski(data.ski, bgpsec::kSkiSize);
  const KeyName name{data.segment->asn.get(), AsString(ski)};
  const bgpsec::Target target{data.peer_as.get(), data.segment->pcount, data.segment->flags != 0};
  std::string storage;
  ASSIGN_OR_RETURN(const bgpsec::Route route, RouteToSign(data, storage));
  const absl::StatusOr<bgpsec::OutgoingRoute> outgoing = PrepareToSign(route);
  const auto extension =
      outgoing.ok() ? bgpsec::Extension::Create(*outgoing, name.first, target) : outgoing.status();
  RETURN_IF_ERROR(plugins::WithCode(kSyntax, extension.status()));
  // The host sends all hops, so none may be dropped. If all were, this would be an origination.
  if (!target.in_confederation && outgoing->path.size() > 0 &&
      outgoing->path.segment(0).in_confederation())
    return Refusal(kSyntax, "the path has a confederation's hop, and the peer is outside of it");

  std::shared_lock lock(lock_);
  const auto own = keys_.find(name);
  std::string der;
  if (own != keys_.end()) {
    der = SignHere(own->second, *extension);
  } else {
    lock.unlock();
    ASSIGN_OR_RETURN(der, SignOnServer(name, route, target));
  }
  // One that is there already may be the host's own, so it is not freed.
  data.signature = NewSignature(ski, AsBytes(der));
  return absl::OkStatus();
}

}  // namespace pathseal::srx
