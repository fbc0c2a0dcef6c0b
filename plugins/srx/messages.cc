#include "plugins/srx/messages.h"

#include <algorithm>
#include <cstdlib>
#include <new>

#include "absl/cleanup/cleanup.h"
#include "bgpsec/update.h"
#include "plugins/host.h"

namespace pathseal::srx {
namespace {

constexpr size_t kAsSize = 4;

template <class T>
T* Allocate(size_t count = 1) {
  void* memory =
      std::calloc(count, sizeof(T));  // NOLINT(bugprone-sizeof-expression): T may be a pointer.
  if (memory == nullptr) throw std::bad_alloc();
  return static_cast<T*>(memory);
}

// With its SKI and length.
ByteView TakeSignature(ByteReader& reader) {
  const ByteView start = reader.rest();
  reader.Bytes(bgpsec::kSkiSize);
  reader.Bytes(reader.U16());
  return start.first(start.size() - reader.rest().size());
}

}  // namespace

bgpsec::Route RouteFor(const Prefix& prefix) {
  const size_t size = std::min<size_t>(1 + (prefix.nlri[0] + 7) / 8, prefix.nlri.size());
  return {.afi = LoadU16(prefix.afi.data()),
          .safi = prefix.safi,
          .nlri = ByteView(prefix.nlri).first(size)};
}

ByteView ValueOf(const uint8_t* attribute) {
  if ((attribute[0] & bgpsec::kExtendedLengthFlag) != 0)
    return {attribute + 4, LoadU16(attribute + 2)};
  return {attribute + 3, attribute[2]};
}

Hashed* NewEmptyHashed() { return Allocate<Hashed>(); }

Hashed* NewHashed(const bgpsec::Path& path, const bgpsec::Prefix& prefix, uint32_t own_as) {
  Hashed* hashed = NewEmptyHashed();
  absl::Cleanup undo = [&] { Free(hashed); };
  const size_t room = bgpsec::HopReader::ScratchSize(path);
  hashed->buffer = Allocate<uint8_t>(room);
  hashed->size = WriteSignedOctets(0, {0, 0, own_as}, path, prefix, {hashed->buffer, room}).size();
  hashed->hops = Allocate<Hashed::Hop*>(path.size());
  hashed->count = path.size();
  uint8_t* const end = hashed->buffer + hashed->size;
  // After each signature comes the segment of the AS that it was made for, which ends in its
  // number.
  ByteReader reader({hashed->buffer + kAsSize, end});
  for (size_t i = 0; i < path.size(); ++i) {
    uint8_t* const signature = end - reader.rest().size();
    uint8_t* const message =
        signature + TakeSignature(reader).size() + bgpsec::kSegmentSize - kAsSize;
    reader.Bytes(bgpsec::kSegmentSize);
    *(hashed->hops[i] = Allocate<Hashed::Hop>()) = {signature, message,
                                                    static_cast<uint16_t>(end - message)};
  }
  std::move(undo).Cancel();
  return hashed;
}

void Free(Hashed* hashed) {
  if (hashed == nullptr) return;
  for (size_t i = 0; hashed->hops != nullptr && i < hashed->count; ++i) std::free(hashed->hops[i]);
  std::free(static_cast<void*>(hashed->hops));
  std::free(hashed->buffer);
  std::free(hashed);
}

absl::StatusOr<bgpsec::Route> RouteIn(const Hashed& hashed, std::string& storage) {
  ByteReader reader({hashed.buffer, hashed.buffer != nullptr ? hashed.size : 0});
  reader.Bytes(kAsSize);
  // NIST's library writes one for an origination too, whose one hop has no signature.
  const bool originates = hashed.count == 1 && hashed.hops != nullptr &&
                          hashed.hops[0] != nullptr && hashed.hops[0]->signature == nullptr;
  std::string segments, signatures;
  for (size_t i = 0; !originates && i < hashed.count; ++i) {
    AppendBytes(signatures, TakeSignature(reader));
    AppendBytes(segments, reader.Bytes(bgpsec::kSegmentSize));
  }
  AppendBytes(segments, reader.Bytes(bgpsec::kSegmentSize));
  const uint8_t suite = reader.U8();
  bgpsec::Route route{
      .afi = reader.U16(), .safi = reader.U8(), .nlri = reader.rest(), .originate = originates};
  if (!reader.ok() || hashed.count == 0 || suite != bgpsec::kSuiteP256 || hashed.size > UINT16_MAX)
    return plugins::Refusal(kSyntax, "the hash message holds no well-formed path");
  if (originates) return route;
  segments.erase(0, bgpsec::kSegmentSize);  // The room for our own.
  AppendU16(storage, 2 + segments.size());
  storage += segments;
  AppendU16(storage, 3 + signatures.size());
  AppendU8(storage, suite);
  route.bgpsec_path = AsBytes(storage += signatures);
  return route;
}

Signature* NewSignature(ByteView ski, ByteView der) {
  auto* signature = Allocate<Signature>();
  absl::Cleanup undo = [&] { Free(signature); };
  *signature = {.is_plugins_own = true,
                .algorithm = bgpsec::kSuiteP256,
                .size = static_cast<uint16_t>(der.size()),
                .der = Allocate<uint8_t>(der.size())};
  std::ranges::copy(ski, signature->ski.begin());
  std::ranges::copy(der, signature->der);
  std::move(undo).Cancel();
  return signature;
}

void Free(Signature* signature) {
  std::free(signature->der);
  std::free(signature);
}

}  // namespace pathseal::srx
