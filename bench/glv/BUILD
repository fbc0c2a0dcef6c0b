load("//crypto/curves:curves.bzl", "curve_family")

package(default_visibility = ["//bench:__pkg__"])

curve_family(
    name = "plain",
    family = "prime",
    headers = glob(["*.h"]),
    deps = ["//crypto/curves/prime:parameters"],
)
