workspace(name = "pathseal")

load("//bazel:crypto_mb.bzl", "crypto_mb")
load("//bazel:prebuilt.bzl", "prebuilt", "static_libraries")

# Bazel would otherwise download these three for its own built-in packages.
[local_repository(
    name = name,
    path = "bazel/stubs",
) for name in [
    "bazel_skylib",
    "rules_cc",
    "rules_python",
]]

# Each library is a list of pkg-config names and raw linker flags.
prebuilt(
    name = "deps",
    libraries = {
        "absl": [
            "absl_check",
            "absl_cleanup",
            "absl_cord",
            "absl_crc32c",
            "absl_flat_hash_map",
            "absl_flat_hash_set",
            "absl_log",
            "absl_log_globals",
            "absl_log_initialize",
            "absl_statusor",
            "absl_str_format",
            "absl_strings",
            "absl_time",
        ],
        "asio": [],
        "benchmark": ["benchmark"],
        "bzip2": ["-lbz2"],
        "cli11": [],
        "ftxui": [
            "-lftxui-dom",
            "-lftxui-screen",
        ],
        "grpc": [
            "grpc++",
            "protobuf",
        ],
        "grpc_reflection": [
            "-lgrpc++_reflection",
            "grpc++",
        ],
        "gtest": [
            "gtest_main",
            "gmock",
        ],
        "libssl": ["openssl"],
        "lzma": ["-llzma"],
        "nghttp2": ["-lnghttp2"],
        "openssl": ["libcrypto"],
        "pcap": ["-lpcap"],
        "prometheus": ["prometheus-cpp-pull"],
        "protobuf": ["protobuf"],
        "secp256k1": ["libsecp256k1"],
        "simdjson": ["-lsimdjson"],
        "simdutf": ["-lsimdutf"],
        "tomlplusplus": [],
        "zlib": ["zlib"],
        "zstd": ["-lzstd"],
    },
    tools = [
        "grpc_cpp_plugin",
        "grpc_python_plugin",
        "protoc",
    ],
)

static_libraries(name = "static")

crypto_mb(
    name = "crypto_mb",
    version = "2026.2.0",
)
