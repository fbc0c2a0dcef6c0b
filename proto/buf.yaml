version: v2
lint:
  use: [STANDARD, COMMENTS]
  # gRPC fixes the names of its health protocol.
  ignore: [grpc_health]
  # CreateKey, ImportKey and GetKey return the Key itself, as Google's API guide asks.
  ignore_only:
    RPC_REQUEST_RESPONSE_UNIQUE: [pathseal/v1/keys.proto]
    RPC_RESPONSE_STANDARD_NAME: [pathseal/v1/keys.proto]
breaking:
  use: [FILE]
  # Marking a method as safe to retry changes nothing on the wire.
  except: [RPC_SAME_IDEMPOTENCY_LEVEL]
  # It was released without the options that gRPC gives it for Go and Java.
  ignore_only:
    FILE_SAME_GO_PACKAGE: [grpc_health]
    FILE_SAME_JAVA_MULTIPLE_FILES: [grpc_health]
    FILE_SAME_JAVA_OUTER_CLASSNAME: [grpc_health]
    FILE_SAME_JAVA_PACKAGE: [grpc_health]
