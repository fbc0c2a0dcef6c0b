// KeyService.
#include <string>
#include <string_view>

#include "base/status.h"
#include "crypto/encoding/public_key.h"
#include "keystore/stored_key.h"
#include "server/handlers/handlers.h"

namespace pathseal::server {
namespace {

using wire::Field;

void WriteKey(const keystore::StoredKey& key, wire::Writer& out) {
  out.Text(1, key.name);
  out.Text(2, key.curve().name);
  out.Number(3, key.purpose);
  out.Bytes(4, AsBytes(crypto::EncodeSpki(key.public_key)));
  out.Bytes(5, key.ski);
  out.Number(6, key.asn);
}

absl::Status Respond(const absl::StatusOr<keystore::KeyHandle>& key, wire::Writer& out) {
  if (key.ok()) WriteKey(**key, out);
  return key.status();
}

keystore::Permit IfRecorded(const Request& request) {
  return [&request] { return request.record(1); };
}

// CreateKeyRequest and ImportKeyRequest, whose `source` is a curve's name or the key's data.
template <class Source>
struct NewKey {
  void Read(const Field& field) {
    field.Read(1, name);
    field.Read(2, source);
    field.Read(3, purpose);
    field.Read(4, asn);
  }

  std::string_view name;
  Source source;
  keystore::Purpose purpose = keystore::Purpose::kUnspecified;
  uint32_t asn = 0;
};

}  // namespace

absl::Status CreateKey(const Core& core, Request& request, wire::Writer& out) {
  NewKey<std::string_view> key;
  RETURN_IF_ERROR(request.Decode([&](const Field& field) { key.Read(field); }));
  return Respond(
      core.engine.keys().Create(key.name, key.source, key.purpose, key.asn, IfRecorded(request)),
      out);
}

absl::Status ImportKey(const Core& core, Request& request, wire::Writer& out) {
  NewKey<ByteView> key;
  RETURN_IF_ERROR(request.Decode([&](const Field& field) { key.Read(field); }));
  return Respond(
      core.engine.keys().Import(key.name, key.source, key.purpose, key.asn, IfRecorded(request)),
      out);
}

absl::Status GetKey(const Core& core, Request& request, wire::Writer& out) {
  std::string_view name;
  RETURN_IF_ERROR(request.Decode([&](const Field& field) { field.Read(1, name); }));
  return Respond(core.engine.keys().Get(name), out);
}

absl::Status ListKeys(const Core& core, Request& request, wire::Writer& out) {
  ASSIGN_OR_RETURN(const PageRequest wanted, DecodePageRequest(request));

  ASSIGN_OR_RETURN(const auto page,
                   core.engine.keys().List(wanted.size, wanted.token, request.may_see));
  for (const keystore::KeyHandle& key : page.keys) out.Nested(1, [&] { WriteKey(*key, out); });
  out.Text(2, page.next_page_token);
  return absl::OkStatus();
}

absl::Status DeleteKey(const Core& core, Request& request, wire::Writer&) {
  std::string_view name;
  ByteView ski;
  RETURN_IF_ERROR(request.Decode([&](const Field& field) {
    field.Read(1, name);
    field.Read(2, ski);
  }));
  return core.engine.keys().Delete(name, ski, IfRecorded(request));
}

absl::Status CreateCsr(const Core& core, Request& request, wire::Writer& out) {
  std::string_view name;
  uint32_t router_id = 0;
  ByteView ski;
  RETURN_IF_ERROR(request.Decode([&](const Field& field) {
    field.Read(1, name);
    field.Read(2, router_id);
    field.Read(3, ski);
  }));

  ASSIGN_OR_RETURN(const std::string csr, core.engine.keys().CreateCsr(name, ski, router_id));
  RETURN_IF_ERROR(request.record(1));
  out.Bytes(1, AsBytes(csr));
  return absl::OkStatus();
}

}  // namespace pathseal::server
