// A unary call: answered at once if it is light, and otherwise queued.
#include <optional>
#include <utility>

#include "server/listeners/calls.h"
#include "server/listeners/tracked_call.h"

namespace pathseal::server {
namespace {

using grpc::ByteBuffer;
using grpc::CallbackServerContext;

class QueuedCall final : public TrackedCall<grpc::ServerUnaryReactor> {
 public:
  QueuedCall(const Rpc& rpc, CallbackServerContext& context, Caller caller, ByteBuffer& request,
             ByteBuffer& response)
      : TrackedCall(rpc, context, std::move(caller), /*is_stream=*/false),
        exchange_{context, caller_, request, response} {}

  QueuedCall* Begin(const Load& load) {
    Track();
    exchange_.load = load;
    if (!scheduler().Submit(*this, load, rpc_.LaneOf(exchange_))) Displace();
    return this;
  }

  void Run() override {
    const absl::Status status = rpc_.Answer(exchange_);
    scheduler().Answered(*this, exchange_.response.Length());
    Finish(ToGrpc(status));
  }

  void Displace() override {
    Refuse(absl::ResourceExhaustedError(
        "too much work is waiting; try again later, or send batches on a stream"));
  }

  void OnCancel() override {
    if (scheduler().WithdrawRequest(*this)) Refuse(absl::CancelledError());
  }

 private:
  void Refuse(absl::Status status) { Finish(ToGrpc(rpc_.Refuse(exchange_, std::move(status)))); }

  Exchange exchange_;
};

}  // namespace

grpc::ServerUnaryReactor* BeginUnary(const Rpc& rpc, CallbackServerContext& context,
                                     ByteBuffer& request, ByteBuffer& response) {
  Caller caller = rpc.Identify(context);
  absl::Status status = rpc.Admit(caller);
  if (status.ok() && !request.Valid())
    status = absl::ResourceExhaustedError(
        "the call has no message: none was sent, or there was no memory for it");
  Quota::Claim thread(rpc.environment().grpc_threads);
  if (const std::optional<Load> load = status.ok() ? rpc.LoadOf(request, thread) : std::nullopt) {
    return (new QueuedCall(rpc, context, std::move(caller), request, response))->Begin(*load);
  }
  Exchange exchange{context, caller, request, response};
  grpc::ServerUnaryReactor* reactor = context.DefaultReactor();
  reactor->Finish(ToGrpc(status.ok() ? rpc.Answer(exchange) : rpc.Refuse(exchange, status)));
  return reactor;
}

}  // namespace pathseal::server
