#include "base/version.h"

namespace doppio {

std::string_view Version() { return DOPPIO_VERSION; }

}  // namespace doppio
