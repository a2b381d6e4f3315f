#pragma once

#include <string_view>

namespace doppio {

std::string_view Version();

}  // namespace doppio
