// Recognises files that were plainly given by mistake.
#pragma once

#include <string_view>

namespace doppio {

// Fails, saying what it is and what to do, if a file that starts like this is none that Doppio reads: a compressed
// one, a Git LFS pointer, text in UTF-16 and the like. 32 bytes are enough.
void RefuseForeignContent(std::string_view start);

}  // namespace doppio
