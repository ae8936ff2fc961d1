#pragma once

#include "trace/importers/common/input.h"

namespace penrose::trace {

// Whether the content must first become another file: a binary report of NVIDIA's, or a database
// that is compressed or comes down a pipe.
bool NeedsConversion(const Input& input);

// Makes that file in `folder` and returns its path. Reports go through nsys or ncu, found in $PATH;
// without them it fails with the command to type.
Path Convert(Input& input, const Path& folder);

}  // namespace penrose::trace
