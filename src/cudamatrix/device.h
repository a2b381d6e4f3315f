#pragma once

#include <string_view>

#include "base/flags.h"

namespace doppio {

// Declares --use-gpu with this default, --num-threads and --precision. They take effect when the command line is
// parsed.
void AddDeviceFlags(Flags& flags, std::string_view use_gpu = "yes");

}  // namespace doppio
