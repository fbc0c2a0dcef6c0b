#include "engine/nonce_policy.h"

namespace pathseal::engine {

NoncePolicy ChooseNoncePolicy(PoolUse use, const precompute::Machine& machine,
                              bool has_generation_counter) {
  if (use == PoolUse::kNever) return {false, "flag", "--hedged-nonces is given"};
  if (use == PoolUse::kAlways) {
    return {true, "flag", "--pooled-nonces says that this machine is never restored"};
  }
  if (machine.is_virtual && !has_generation_counter) {
    return {false, "hypervisor",
            "this virtual machine could be restored unnoticed, since no /dev/vmclock0 with a "
            "generation counter can be read"};
  }
  // A runtime with a kernel of its own restores pipes as they were, and may hide the hypervisor.
  if (machine.in_container) {
    return {false, "container", "a container could be restored from a checkpoint unnoticed"};
  }
  if (!machine.has_cpu_random) {
    return {false, "no_rdrand", "without RDRAND, restored copies could refill their pools alike"};
  }
  if (machine.is_virtual) return {true, "vmclock", "/dev/vmclock0 tells of every restore"};
  return {true, "bare_metal", "this machine has no hypervisor"};
}

}  // namespace pathseal::engine
