// Text as it is copied out of JSON, a shell or a file of variables. It may hold a private key, so
// only its punctuation decides a branch.
#pragma once

#include <string_view>

#include "base/wiping.h"

namespace pathseal::io {

// Drops `export NAME=` or `"name":` before it, a comma after it, and its quotes and their escapes.
SecretBytes Unpaste(std::string_view text);

// Undoes JSON's escapes, such as \n, however often their backslash was doubled.
SecretBytes WithoutEscapes(std::string_view text);

}  // namespace pathseal::io
