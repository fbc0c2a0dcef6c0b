#include "client/blocking/target.h"

#include <sys/un.h>

#include <cstddef>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/state_folder.h"
#include "base/status.h"

namespace pathseal::blocking {
namespace {

absl::StatusOr<TcpAddress> AddressOfSocket(std::string_view address) {
  const bool is_abstract = address.starts_with("unix-abstract:");
  const std::string path = std::string(is_abstract, '\0') + PathOfUnixAddress(address);
  TcpAddress made;
  auto& local = reinterpret_cast<sockaddr_un&>(made.storage);
  if (path.size() >= sizeof local.sun_path) return BadInput("the socket's path is too long");
  local.sun_family = AF_UNIX;
  path.copy(local.sun_path, path.size());
  made.size = offsetof(sockaddr_un, sun_path) + path.size();
  return made;
}

}  // namespace

Target::Target() { usable_ = ReadSettings(); }

absl::Status Target::ReadSettings() {
  ASSIGN_OR_RETURN(address_, client::FindServer());
  if (client::IsSocket(address_)) return absl::OkStatus();
  std::string_view list = address_;
  for (const std::string_view scheme : {"dns:///", "dns:", "ipv4:", "ipv6:"})
    absl::ConsumePrefix(&list, scheme);
  for (const std::string_view member : absl::StrSplit(list, ',')) {
    ASSIGN_OR_RETURN(replicas_.emplace_back(), HostPort::Parse(absl::StripAsciiWhitespace(member)));
  }
  ASSIGN_OR_RETURN(tls_, client::FindTls(address_));
  if (!tls_) return absl::OkStatus();
  if (tls_->server_name.empty()) tls_->server_name = replicas_[0].host;
  ASSIGN_OR_RETURN(first_context_, LoadTls(*tls_));
  return absl::OkStatus();
}

absl::StatusOr<std::vector<TcpAddress>> Target::Resolve() const {
  std::vector<TcpAddress> all;
  if (replicas_.empty()) {
    ASSIGN_OR_RETURN(all.emplace_back(), AddressOfSocket(address_));
  }
  absl::Status failure;
  for (const HostPort& replica : replicas_) {
    const absl::StatusOr<std::vector<TcpAddress>> found = replica.Resolve();
    failure.Update(found.status());
    if (found.ok()) all.insert(all.end(), found->begin(), found->end());
  }
  if (all.empty()) return failure;
  return all;
}

absl::StatusOr<Transport> Target::Connect(Deadline deadline) const {
  RETURN_IF_ERROR(usable_);
  ASSIGN_OR_RETURN(const std::vector<TcpAddress> all, Resolve());
  // A renewed certificate counts, if the files can still be read.
  const TlsContext context = tls_ ? LoadTls(*tls_).value_or(first_context_) : nullptr;
  const size_t first = turn_++;
  for (size_t i = 0;; ++i) {
    // One that is silent must leave time for the others.
    const Deadline now = Clock::now(),
                   limit = now + (deadline - now) / static_cast<int>(all.size() - i);
    absl::StatusOr<Transport> transport = Transport::Connect(all[(first + i) % all.size()], limit);
    absl::Status status = transport.ok() && tls_
                              ? transport->StartTls(*context, tls_->server_name, limit)
                              : transport.status();
    if (status.ok()) return transport;
    if (i + 1 == all.size()) return status;
  }
}

}  // namespace pathseal::blocking
