#include "base/error.h"

#include <cerrno>
#include <system_error>

namespace doppio {

void Error::AddContext(std::string_view context) { message_ = fmt::format("{}: {}", context, message_); }

void ThrowError(Origin origin, int exit_status, fmt::string_view format, fmt::format_args args) {
  throw Error(fmt::vformat(format, args), origin, exit_status);
}

std::string SystemReason() { return std::generic_category().message(errno); }

}  // namespace doppio
