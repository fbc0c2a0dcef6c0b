// The table of RPCs: what each needs and holds, and what answers it.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "server/access/policy.h"
#include "server/admission/lane.h"
#include "server/handlers/handlers.h"

namespace pathseal::server {

enum class Cost {
  kByItems,    // A request of few items is over in microseconds.
  kByTargets,  // The same, but each item is done once for each target.
  kSlow,       // Even a small request may wait for the disk.
  kPage,       // A small request has a long answer.
};

// What a method does with the stored key that its request's first field names.
enum class KeyUse {
  kNoKey,    // That field names no key, and the right is not about one.
  kReads,    // The right must cover the key.
  kAudited,  // So it must, and the audit log gets a line.
};

enum class Secrecy {
  kPublic,
  kSecret,  // Every copy of the request is wiped.
};

enum class Shape {
  kUnary,
  kBatchStream,       // Each message is a request for the handler, wrapped in its field 1.
  kRouterKeyChanges,  // It has no handler: it answers changes, and not requests.
};

// How a request's items count in the metrics.
struct Items {
  Operation operation;
  bool is_batch;  // Otherwise the request is its one item.
};

// No column has a default, or follows from another.
struct Method {
  consteval Method(std::string_view name, Shape shape, Right right, KeyUse key, Secrecy request,
                   Cost cost, Lane lane, std::optional<Items> items, Handler* handler)
      : name(name),
        shape(shape),
        right(right),
        key(key),
        request(request),
        cost(cost),
        lane(lane),
        items(items),
        handler(handler) {}

  std::string_view name;  // Unique across the services.
  Shape shape;
  Right right;
  KeyUse key;
  Secrecy request;
  Cost cost;
  Lane lane;
  std::optional<Items> items;
  Handler* handler;
};

// The server does not start if an RPC of the API is missing here.
std::span<const Method> AllMethods();

}  // namespace pathseal::server
