"""client/CMakeLists.txt, used as docs/cpp.md says by a project that has only gRPC."""

import re
import subprocess
from pathlib import Path

from tests.e2e.harness import PATIENCE, program, serve
from tests.e2e.oracle import Key, SignedPath, write_router_keys


def test_a_router_builds_with_cmake_and_signs(tmp_path):
    cmake = Path(program("cmake"))
    (tmp_path / "pathseal").symlink_to(Path.cwd())
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.22)\nproject(router CXX)\n"
        "add_executable(my_router pathseal/client/examples/router.cc)\n"
        + re.search("```cmake\n(.*?)```", Path("docs/cpp.md").read_text(), re.S)[1]
        # This only saves time.
        + "target_precompile_headers(pathseal_client PRIVATE <grpcpp/grpcpp.h>\n"
        "  <grpcpp/impl/proto_utils.h> <google/protobuf/generated_message_tctable_impl.h>)\n"
    )
    # The toolchain's Abseil needs the two macros; see .bazelrc.
    settings = [
        f"-DCMAKE_PREFIX_PATH={cmake.parent.parent}",
        "-DCMAKE_CXX_COMPILER=clang++",
        "-DCMAKE_CXX_FLAGS=-DNDEBUG -DNDEBUG_SANITIZER",
        "-DCMAKE_CXX_SCAN_FOR_MODULES=OFF",
    ]
    subprocess.run([cmake, "-GNinja", "-Bout", *settings], cwd=tmp_path, check=True)
    subprocess.run([cmake, "--build", "out", "--parallel", "2"], cwd=tmp_path, check=True)

    peer, own = Key(64496), Key(64497)
    path = SignedPath().extended(peer, 64497)
    with serve("--router-keys", write_router_keys(tmp_path / "keys", [peer])) as server:
        signed = subprocess.check_output(
            [
                tmp_path / "out/my_router",
                server.target,
                own.store(server),
                "64496",
                "64497",
                "64498",
            ],
            input=path.update().hex(),
            text=True,
            timeout=PATIENCE,
        )
    assert path.is_extended_by(bytes.fromhex(signed.split()[1]), own, 64498)
