# The client library alone, over your own gRPC. Link `pathseal::client`.
cmake_minimum_required(VERSION 3.22)
project(pathseal_client CXX)

find_package(Protobuf CONFIG REQUIRED)
find_package(gRPC CONFIG REQUIRED)

cmake_path(GET CMAKE_CURRENT_SOURCE_DIR PARENT_PATH root)
file(GLOB protos ${root}/proto/*/v1/*.proto)

add_library(pathseal_client STATIC async_client.cc batcher.cc channels.cc client.cc environment.cc
  tries.cc ${root}/base/address.cc ${root}/base/state_folder.cc)
add_library(pathseal::client ALIAS pathseal_client)
protobuf_generate(TARGET pathseal_client PROTOS ${protos} IMPORT_DIRS ${root}/proto)
protobuf_generate(TARGET pathseal_client PROTOS ${protos} IMPORT_DIRS ${root}/proto
  LANGUAGE grpc GENERATE_EXTENSIONS .grpc.pb.h .grpc.pb.cc
  PLUGIN "protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>")
target_compile_features(pathseal_client PUBLIC cxx_std_20)
target_include_directories(pathseal_client PUBLIC ${root} ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(pathseal_client PUBLIC gRPC::grpc++ protobuf::libprotobuf absl::statusor)

add_executable(pathseal_router_example EXCLUDE_FROM_ALL examples/router.cc)
target_link_libraries(pathseal_router_example pathseal::client)
