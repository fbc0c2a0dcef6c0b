// The metrics that are read from the server's parts at each scrape.
#pragma once

#include "base/metrics_page.h"
#include "engine/engine.h"
#include "rpki/router_keys.h"
#include "server/access/access.h"

namespace pathseal::server {

void AddEngine(metrics::Families& page, const engine::Engine& engine);
void AddAccess(metrics::Families& page, const Access& access);
void AddRouterKeys(metrics::Families& page, const rpki::RouterKeys& router_keys);

}  // namespace pathseal::server
