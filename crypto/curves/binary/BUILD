load("//crypto/curves:curves.bzl", "curve_family")

package(default_visibility = [
    "//bench:__subpackages__",
    "//crypto/curves:__pkg__",
    "//tests:__subpackages__",
])

curve_family(
    name = "binary",
    headers = glob(["*.h"]),
)
