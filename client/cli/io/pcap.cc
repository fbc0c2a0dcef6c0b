#include "client/cli/io/pcap.h"

#include <pcap/pcap.h>

#include <algorithm>
#include <cstdio>
#include <memory>

#include "base/status.h"

namespace pathseal::io {
namespace {

using bgpsec::capture::Link;

absl::StatusOr<Link> LinkOf(int type) {
  switch (type) {
    case DLT_EN10MB:
      return Link::kEthernet;
    case DLT_LINUX_SLL:
      return Link::kCooked;
    case DLT_LINUX_SLL2:
      return Link::kCooked2;
    case DLT_NULL:
    case DLT_LOOP:
      return Link::kLoopback;
    case DLT_RAW:
    case DLT_IPV4:
    case DLT_IPV6:
      return Link::kRaw;
    default:
      return BadInput("the capture's link is ", pcap_datalink_val_to_description_or_dlt(type),
                      "; Pathseal reads Ethernet, Linux's cooked headers, loopback and raw IP");
  }
}

// libpcap reads from a FILE. This one takes what has arrived, and waits for no more.
struct PcapSource {
  static ssize_t Read(void* cookie, char* buffer, size_t room) {
    auto& source = *static_cast<PcapSource*>(cookie);
    const absl::StatusOr<std::string_view> bytes = source.input.PeekAtLeast(1);
    source.status = bytes.status();
    if (!bytes.ok()) return -1;
    const size_t size = bytes->copy(buffer, room);
    source.input.Skip(size);
    return size;
  }

  absl::Status Failure(const char* libpcaps) const {
    return status.ok() ? absl::DataLossError(absl::StrCat("cannot read the capture: ", libpcaps))
                       : status;
  }

  Input& input;
  absl::Status status;
};

}  // namespace

bool LooksLikePcap(std::string_view start) {
  std::string magic(start.substr(0, 4));
  if (magic == "\n\r\r\n" && start.size() >= 12)
    return start.substr(8).starts_with("\x4d\x3c\x2b\x1a") ||
           start.substr(8).starts_with("\x1a\x2b\x3c\x4d");
  if (magic.ends_with('\xa1')) std::ranges::reverse(magic);
  return magic == "\xa1\xb2\xc3\xd4" || magic == "\xa1\xb2\x3c\x4d" || magic == "\xa1\xb2\xcd\x34";
}

absl::Status ForEachPacket(Input& input, PacketVisitor visit) {
  PcapSource source{input};
  FILE* const file = fopencookie(&source, "r", {.read = PcapSource::Read});
  char error[PCAP_ERRBUF_SIZE] = "";
  const std::unique_ptr<pcap_t, decltype(&pcap_close)> capture(pcap_fopen_offline(file, error),
                                                               pcap_close);
  if (capture == nullptr) {
    std::fclose(file);
    return source.Failure(error);
  }
  ASSIGN_OR_RETURN(const Link link, LinkOf(pcap_datalink(capture.get())));
  while (true) {
    pcap_pkthdr* header = nullptr;
    const uint8_t* bytes = nullptr;
    const int result = pcap_next_ex(capture.get(), &header, &bytes);
    if (result == PCAP_ERROR_BREAK) return source.status;
    if (result != 1) return source.Failure(pcap_geterr(capture.get()));
    const ByteView captured(bytes, header->caplen);
    if (!visit(captured, ParsePacket(link, captured), header->ts.tv_sec)) return absl::OkStatus();
  }
}

}  // namespace pathseal::io
