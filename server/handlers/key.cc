// KeyService.
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "crypto/encoding/public_key.h"
#include "keystore/stored_key.h"
#include "server/handlers/handlers.h"

namespace pathseal::server {
namespace {

using wire::Field;

void WriteVersion(const Core& core, const keystore::StoredKey& key,
                  const keystore::Version& version, wire::Writer& out) {
  out.Bytes(1, version.ski());
  out.Number(2, version.state);
  out.Bytes(3, AsBytes(crypto::EncodeSpki(version.pair->public_key)));
  out.Number(4, version.created);
  out.Number(5, version.activated);
  out.Number(6, version.retired);
  for (const std::string& certificate : version.chain) out.Bytes(7, AsBytes(certificate));
  out.Bytes(8, AsBytes(version.id));
  const InRpki in_rpki = core.rollover.Find(key, version);
  out.Number(9, in_rpki);
  if (in_rpki != InRpki::kPresent || version.state == keystore::State::kActive) return;
  if (const auto ready = core.rollover.ReadyAt(key, version))
    out.Number(10, absl::ToUnixSeconds(*ready));
}

void WriteKey(const Core& core, const keystore::StoredKey& key, wire::Writer& out) {
  const keystore::KeyPair& active = *key.active().pair;
  out.Text(1, key.name);
  out.Text(2, key.curve().name);
  out.Number(3, key.purpose);
  out.Bytes(4, AsBytes(crypto::EncodeSpki(active.public_key)));
  out.Bytes(5, active.ski);
  out.Number(6, key.asn);
  out.Number(7, key.disabled);
  for (const keystore::Version& version : key.versions)
    out.Nested(8, [&] { WriteVersion(core, key, version, out); });
}

absl::Status Respond(const Core& core, const engine::Keys::Result& key, wire::Writer& out) {
  if (key.ok()) WriteKey(core, **key, out);
  return key.status();
}

keystore::Permit IfRecorded(const Request& request, std::string_view manner = "") {
  return [&request, manner](const crypto::Ski& ski) { return request.record(1, {ski, manner}); };
}

// What CreateKeyRequest and ImportKeyRequest share.
void ReadNewKey(const Field& field, engine::NewKey& key) {
  field.Read(1, key.name);
  field.Read(3, key.purpose);
  field.Read(4, key.asn);
}

// An element of a repeated field of bytes or text.
template <class View>
void ReadElement(const Field& field, uint32_t number, std::string_view what,
                 std::vector<View>& out) {
  View view;
  if (!field.Read(number, view)) return;
  out.push_back(view);
  field.Stop(CheckBatchSize(out.size(), what));
}

// Most requests have a name, and then some bytes.
struct Named {
  absl::Status Decode(const Request& request) {
    return request.Decode([&](const Field& field) {
      field.Read(1, name);
      if (ByteView found; field.Read(2, found)) bytes = found;
      field.Read(3, flag);
    });
  }
  ByteView bytes_or_none() const { return bytes.value_or(ByteView()); }

  std::string_view name;
  std::optional<ByteView> bytes;
  bool flag = false;
};

// The RPKI may hold a new version already, and then its wait begins now.
absl::Status RespondWithNew(const Core& core, const engine::Keys::Result& key, wire::Writer& out) {
  if (key.ok() && (*key)->purpose == keystore::Purpose::kBgpsec) core.rollover.Review();
  return Respond(core, key, out);
}

absl::Status SetDisabled(const Core& core, const Request& request, bool disabled,
                         wire::Writer& out) {
  Named key;
  RETURN_IF_ERROR(key.Decode(request));
  return Respond(core, core.engine.keys().SetDisabled(key.name, disabled, IfRecorded(request)),
                 out);
}

}  // namespace

absl::Status CreateKey(const Core& core, Request& request, wire::Writer& out) {
  engine::NewKey key;
  std::string_view curve;
  RETURN_IF_ERROR(request.Decode([&](const Field& field) {
    ReadNewKey(field, key);
    field.Read(2, curve);
    field.Read(5, key.id);
  }));
  return Respond(core, core.engine.keys().Create(key, curve, IfRecorded(request)), out);
}

absl::Status ImportKey(const Core& core, Request& request, wire::Writer& out) {
  engine::NewKey key;
  ByteView data;
  RETURN_IF_ERROR(request.Decode([&](const Field& field) {
    ReadNewKey(field, key);
    field.Read(2, data);
  }));
  return RespondWithNew(core, core.engine.keys().Import(key, data, IfRecorded(request)), out);
}

absl::Status GetKey(const Core& core, Request& request, wire::Writer& out) {
  Named key;
  RETURN_IF_ERROR(key.Decode(request));
  return Respond(core, core.engine.keys().Get(key.name), out);
}

absl::Status ListKeys(const Core& core, Request& request, wire::Writer& out) {
  ASSIGN_OR_RETURN(const PageRequest wanted, DecodePageRequest(request));

  ASSIGN_OR_RETURN(const auto page,
                   core.engine.keys().List(wanted.size, wanted.token, request.may_see));
  for (const keystore::KeyHandle& key : page.keys)
    out.Nested(1, [&] { WriteKey(core, *key, out); });
  out.Text(2, page.next_page_token);
  return absl::OkStatus();
}

absl::Status DeleteKey(const Core& core, Request& request, wire::Writer&) {
  std::string_view name;
  std::vector<ByteView> skis(1);
  RETURN_IF_ERROR(request.Decode([&](const Field& field) {
    field.Read(1, name);
    field.Read(2, skis[0]);
    ReadElement(field, 3, "SKIs", skis);
  }));
  return core.engine.keys().Delete(name, skis, IfRecorded(request));
}

absl::Status RotateKey(const Core& core, Request& request, wire::Writer& out) {
  Named key;
  RETURN_IF_ERROR(key.Decode(request));
  // Whoever brings a version knows it, and could sign without the server.
  if (key.bytes) RETURN_IF_ERROR(request.require(Right::kImport));
  const std::string_view manner = key.bytes ? "imported" : "";
  const engine::Keys::Result rotated = core.engine.keys().Rotate(
      key.name, key.bytes, /*stage=*/key.flag, IfRecorded(request, manner));
  return RespondWithNew(core, rotated, out);
}

absl::Status ActivateKey(const Core& core, Request& request, wire::Writer& out) {
  Named key;
  RETURN_IF_ERROR(key.Decode(request));
  const bool force = key.flag;
  const auto readiness = [&](const keystore::StoredKey& stored, const keystore::Version& version) {
    return force ? absl::OkStatus() : core.rollover.CheckReady(stored, version);
  };
  return Respond(core,
                 core.engine.keys().Activate(key.name, key.bytes_or_none(), readiness,
                                             IfRecorded(request, force ? "forced" : "")),
                 out);
}

absl::Status RetireKey(const Core& core, Request& request, wire::Writer& out) {
  Named key;
  RETURN_IF_ERROR(key.Decode(request));
  return Respond(
      core, core.engine.keys().Retire(key.name, key.bytes_or_none(), IfRecorded(request)), out);
}

absl::Status DisableKey(const Core& core, Request& request, wire::Writer& out) {
  return SetDisabled(core, request, true, out);
}

absl::Status EnableKey(const Core& core, Request& request, wire::Writer& out) {
  return SetDisabled(core, request, false, out);
}

absl::Status SetCertificates(const Core& core, Request& request, wire::Writer& out) {
  Named key;
  RETURN_IF_ERROR(key.Decode(request));
  return Respond(
      core, core.engine.keys().KeepChain(key.name, key.bytes_or_none(), IfRecorded(request)), out);
}

absl::Status CreateCsr(const Core& core, Request& request, wire::Writer& out) {
  engine::CsrRequest wanted;
  std::vector<std::string_view> names;
  RETURN_IF_ERROR(request.Decode([&](const Field& field) {
    field.Read(1, wanted.name);
    field.Read(2, wanted.router_id);
    field.Read(3, wanted.ski);
    field.Read(4, wanted.subject);
    ReadElement(field, 5, "alternative names", names);
  }));
  wanted.alternative_names = names;

  ASSIGN_OR_RETURN(const engine::Csr csr, core.engine.keys().CreateCsr(wanted));
  RETURN_IF_ERROR(request.record(1, {csr.ski}));
  out.Bytes(1, AsBytes(csr.der));
  out.Bytes(2, csr.ski);
  return absl::OkStatus();
}

}  // namespace pathseal::server
