load(":precompiled_header.bzl", "precompiled_header")

package(default_visibility = ["//visibility:public"])

exports_files([
    "pytest.sh",
    "pytest_shards.py",
    "python.sh",
])

COMMON = [
    "absl/container/flat_hash_map.h",
    "absl/container/flat_hash_set.h",
    "absl/functional/function_ref.h",
    "absl/log/check.h",
    "absl/log/log.h",
    "absl/status/statusor.h",
    "absl/strings/ascii.h",
    "absl/strings/escaping.h",
    "absl/strings/str_cat.h",
    "absl/strings/str_format.h",
    "absl/strings/str_join.h",
    "absl/strings/str_replace.h",
    "absl/strings/str_split.h",
    "absl/time/clock.h",
    "algorithm",
    "array",
    "atomic",
    "chrono",
    "condition_variable",
    "deque",
    "filesystem",
    "fstream",
    "functional",
    "map",
    "memory",
    "mutex",
    "optional",
    "random",
    "span",
    "thread",
    "variant",
    "vector",
]

precompiled_header(
    name = "absl",
    headers = COMMON,
)

precompiled_header(
    name = "grpc",
    headers = COMMON + [
        "google/protobuf/extension_set.h",
        "google/protobuf/generated_message_tctable_impl.h",
        "google/protobuf/message.h",
        "google/protobuf/wire_format.h",
        "grpcpp/grpcpp.h",
        "grpcpp/impl/proto_utils.h",
        "grpcpp/impl/server_callback_handlers.h",
        "grpcpp/support/sync_stream.h",
    ],
)
