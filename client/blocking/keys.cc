#include "client/blocking/keys.h"

#include "base/status.h"
#include "proto/wire/reader.h"
#include "proto/wire/writer.h"

namespace pathseal::blocking {
namespace {

constexpr Method kGetKey{"/pathseal.v1.KeyService/GetKey"},
    kListKeys{"/pathseal.v1.KeyService/ListKeys"},
    kCreateKey{.path = "/pathseal.v1.KeyService/CreateKey", .is_repeatable = false},
    kDeleteKey{.path = "/pathseal.v1.KeyService/DeleteKey", .is_repeatable = false};

void ReadCopy(const wire::Field& field, uint32_t number, std::string& out) {
  if (ByteView bytes; field.Read(number, bytes)) out = AsString(bytes);
}

void ReadVersion(const wire::Field& field, KeyVersion& version) {
  ReadCopy(field, 1, version.ski);
  field.Read(2, version.state);
  ReadCopy(field, 3, version.public_key);
  if (ByteView certificate; field.Read(7, certificate))
    version.certificates.emplace_back(AsString(certificate));
  ReadCopy(field, 8, version.id);
}

void ReadKey(const wire::Field& field, Key& key) {
  ReadCopy(field, 1, key.name);
  ReadCopy(field, 2, key.curve);
  field.Read(3, key.purpose);
  field.Read(6, key.asn);
  field.Append(8, "versions", key.versions, ReadVersion);
}

absl::Status CheckHasVersions(const Key& key) {
  if (!key.versions.empty()) return absl::OkStatus();
  return absl::UnimplementedError("the server is older than this plug-in; upgrade it");
}

absl::StatusOr<Key> CallForKey(Client& client, const Method& method, const wire::Writer& request) {
  ASSIGN_OR_RETURN(const SecretBytes response, client.Call(method, request.bytes()));
  Key key;
  RETURN_IF_ERROR(wire::Decode(response, [&](const wire::Field& field) { ReadKey(field, key); }));
  RETURN_IF_ERROR(CheckHasVersions(key));
  return key;
}

}  // namespace

absl::StatusOr<Key> GetKey(Client& client, std::string_view name) {
  wire::Writer request;
  request.Text(1, name);
  return CallForKey(client, kGetKey, request);
}

absl::StatusOr<std::vector<Key>> ListKeys(Client& client) {
  std::vector<Key> keys;
  std::string token;
  do {
    wire::Writer request;
    request.Text(2, std::exchange(token, {}));
    ASSIGN_OR_RETURN(const SecretBytes page, client.Call(kListKeys, request.bytes()));
    RETURN_IF_ERROR(wire::Decode(page, [&](const wire::Field& field) {
      if (field.IsMessage(1)) field.Read(1, keys.emplace_back(), ReadKey);
      ReadCopy(field, 2, token);
    }));
  } while (!token.empty());
  if (!keys.empty()) RETURN_IF_ERROR(CheckHasVersions(keys[0]));
  return keys;
}

absl::StatusOr<Key> CreateKey(Client& client, std::string_view name, std::string_view curve,
                              Key::Purpose purpose, std::string_view id) {
  wire::Writer request;
  request.Text(1, name);
  request.Text(2, curve);
  request.Number(3, purpose);
  request.Bytes(5, AsBytes(id));
  return CallForKey(client, kCreateKey, request);
}

absl::Status DeleteKey(Client& client, std::string_view name, std::string_view ski) {
  wire::Writer request;
  request.Text(1, name);
  request.Bytes(2, AsBytes(ski));
  return client.Call(kDeleteKey, request.bytes()).status();
}

}  // namespace pathseal::blocking
