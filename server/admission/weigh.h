// What a request will cost, told before it is decoded.
#pragma once

#include "base/bytes.h"
#include "server/admission/scheduler.h"

namespace pathseal::server {

// A batch's items are its field 1 or 2. If it `fans_out`, each is done once for each field 3.
// On a stream, the batch is field 1 of `message`.
Load Weigh(ByteView message, bool streamed, bool fans_out);

// How many results a batch asks for, as far as it can be read, and within the limit.
size_t CountResults(ByteView message, bool streamed, bool fans_out);

}  // namespace pathseal::server
