// Spares a lone call most of gRPC's changes of thread.
//
// gRPC hands each step of a call to its pool: the handler, the write, the notice that the write is
// done. Each time it wakes another thread, and the call's state moves to another core. With this
// engine, the first task that a task starts runs next on the same thread. Any others go to the
// pool, so work that fans out still runs in parallel.
//
// A task must therefore never wait for one that it has started. gRPC forbids its tasks to block,
// and ours wait at most for the audit log and the engine's workers, which need no task of gRPC's.
#pragma once

namespace pathseal::server {

// Call once, before a server is built.
void InstallChainingEngine();

}  // namespace pathseal::server
