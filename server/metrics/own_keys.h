// The metrics of single stored keys: their age, and how the RPKI stands to router keys.
#pragma once

#include "base/metrics_page.h"
#include "keystore/key_store.h"
#include "rpki/router_keys.h"

namespace pathseal::server {

// Each metric names at most 1,000 keys, the worst ones. Keys that only verify are left out.
void AddOwnKeys(metrics::Families& page, const keystore::KeyStore& store,
                const rpki::RouterKeys& router_keys);

}  // namespace pathseal::server
