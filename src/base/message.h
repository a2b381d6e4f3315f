#pragma once

#include <fmt/core.h>

#include <type_traits>

namespace doppio {

// The place in our source that a log line names.
struct Origin {
  const char* function = "";
  const char* file = "";
  int line = 0;
};

// A format string that is checked at compile time and remembers where it was written.
template <typename... Args>
struct MessageFormat {
  template <typename Text>
  consteval MessageFormat(const Text& format,  // NOLINT(google-explicit-constructor)
                          const char* function = __builtin_FUNCTION(), const char* file = __builtin_FILE(),
                          int line = __builtin_LINE())
      : checked(format), text(format), origin{function, file, line} {}

  fmt::format_string<const Args&...> checked;  // Versions of {fmt} differ in how they give its text back.
  fmt::string_view text;
  Origin origin;
};

template <typename... Args>
using Message = MessageFormat<std::type_identity_t<Args>...>;

}  // namespace doppio
