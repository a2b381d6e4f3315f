#include "base/error.h"

#include <cerrno>
#include <new>
#include <system_error>

#include "base/text.h"

namespace doppio {

void Error::AddContext(std::string_view context) {
  if (!message_.starts_with(std::string(context) + ":")) message_ = fmt::format("{}: {}", context, message_);
}

void RethrowWithContext(std::string_view context) {
  try {
    throw;
  } catch (Error& error) {
    error.AddContext(context);
    throw;
  } catch (const std::bad_alloc&) {
    Fail(ErrorKind::kOutOfMemory, "{}: out of memory", context);
  }
}

void RethrowWithContext(std::string_view kind, std::string_view name) {
  constexpr size_t kLongestName = 200;
  RethrowWithContext(fmt::format("{} '{}'", kind, Printable(name, kLongestName)));
}

void ThrowError(ErrorKind kind, Origin origin, fmt::string_view format, fmt::format_args args) {
  throw Error(RenderMessage(format, args), kind, origin);
}

ErrorKind SystemKind() {
  if (errno == ENOENT || errno == ENOTDIR) return ErrorKind::kNotFound;
  return errno == ENOMEM ? ErrorKind::kOutOfMemory : ErrorKind::kSystem;
}

std::string SystemReason() { return std::generic_category().message(errno); }

}  // namespace doppio
