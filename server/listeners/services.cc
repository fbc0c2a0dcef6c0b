#include "server/listeners/services.h"

#include <deque>

#include "absl/log/check.h"
#include "google/protobuf/descriptor.h"
#include "grpcpp/impl/server_callback_handlers.h"
#include "grpcpp/impl/service_type.h"
#include "server/listeners/calls.h"

namespace pathseal::server {
namespace {

using grpc::ByteBuffer;

// Short of memory, gRPC may drop a call's message, and would then answer UNIMPLEMENTED, which no
// client tries again. This hands such a call on, with a request that is not Valid().
template <class Request, class Response>
class UnaryHandler final : public grpc::internal::MethodHandler {
 public:
  explicit UnaryHandler(auto begin) : inner_(begin) {}

  void RunHandler(const HandlerParameter& parameter) override { inner_.RunHandler(parameter); }

  void* Deserialize(grpc_call* call, grpc_byte_buffer* message, grpc::Status* status,
                    void** data) override {
    if (message != nullptr) return inner_.Deserialize(call, message, status, data);
    void* request = inner_.Deserialize(call, grpc_raw_byte_buffer_create(nullptr, 0), status, data);
    static_cast<Request*>(request)->Clear();
    return request;
  }

 private:
  grpc::internal::CallbackUnaryHandler<Request, Response> inner_;
};

// Does for a whole descriptor what generated code's WithRawCallbackMethod does for one RPC.
class RawService final : public grpc::Service {
 public:
  RawService(const google::protobuf::ServiceDescriptor& service,
             const CallEnvironment& environment) {
    using grpc::internal::RpcMethod;
    for (int i = 0; i < service.method_count(); ++i) {
      const Rpc& rpc = rpcs_.emplace_back(*service.method(i), environment);
      switch (rpc.method().shape) {
        case Shape::kUnary:
          Add<UnaryHandler>(
              RpcMethod::NORMAL_RPC, [&rpc](auto* context, auto* request, auto* response) {
                // The request is ours to wipe and to free early.
                return BeginUnary(rpc, *context, const_cast<ByteBuffer&>(*request), *response);
              });
          break;
        case Shape::kBatchStream:
          Add<grpc::internal::CallbackBidiHandler>(
              RpcMethod::BIDI_STREAMING,
              [&rpc](auto* context) { return BeginBatchStream(rpc, *context); });
          break;
        case Shape::kRouterKeyChanges:
          Add<grpc::internal::CallbackServerStreamingHandler>(
              RpcMethod::SERVER_STREAMING,
              [&rpc](auto* context, auto*) { return BeginKeyWatch(rpc, *context); });
          break;
      }
    }
  }

 private:
  // Registers the newest of `rpcs_`.
  template <template <class, class> class MethodHandler, class Begin>
  void Add(grpc::internal::RpcMethod::RpcType type, Begin begin) {
    AddMethod(new grpc::internal::RpcServiceMethod(rpcs_.back().path(), type, nullptr));
    MarkMethodRawCallback(rpcs_.size() - 1, new MethodHandler<ByteBuffer, ByteBuffer>(begin));
  }

  std::deque<Rpc> rpcs_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeService(std::string_view name,
                                           const CallEnvironment& environment) {
  const auto* service = google::protobuf::DescriptorPool::generated_pool()->FindServiceByName(name);
  CHECK(service != nullptr) << "the descriptor of " << name << " is not linked in";
  return std::make_unique<RawService>(*service, environment);
}

}  // namespace pathseal::server
