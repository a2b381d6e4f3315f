#pragma once

#include <fmt/core.h>

#include <concepts>
#include <string>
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
  template <std::convertible_to<fmt::string_view> Text>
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

// A message names a setting between backticks, as its member is spelt: "`max_active` is 0". In a tool that comes out as
// the flag, --max-active, and elsewhere as max_active. Only the format is looked at, never the arguments.
std::string RenderMessage(fmt::string_view format, fmt::format_args args);

// For a message that is not thrown or logged at once.
template <typename... Args>
std::string FormatMessage(Message<Args...> message, const Args&... args) {
  return RenderMessage(message.text, fmt::make_format_args(args...));
}

}  // namespace doppio
