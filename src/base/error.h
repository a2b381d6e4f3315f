// Errors are exceptions. The code that finds a fault states the cause; its callers add the file, line or key on the
// way up; the launcher prints the result once.
#pragma once

#include <exception>
#include <string>
#include <string_view>
#include <utility>

#include "base/message.h"

namespace doppio {

// The numbers never change, so a caller in another language can test them.
enum class ErrorKind : int {
  kBadInput = 1,     // A file or an array is malformed, or does not fit the others.
  kBadSetting = 2,   // An option or argument is out of range, or a call is out of order.
  kNotFound = 3,     // A file or folder does not exist.
  kSystem = 4,       // The system refused something, as on a full disk, or a command failed.
  kOutOfMemory = 5,  // On the host or the GPU.
  kUnsupported = 6,  // The input may be sound, but this release cannot handle it.
  kNumerical = 7,    // NaN or infinity came up in a computation.
  kDevice = 8,       // The GPU is busy or faulty.
  kNothingDone = 9,  // There was nothing to work on.
};

class Error : public std::exception {
 public:
  explicit Error(std::string message, ErrorKind kind = ErrorKind::kBadInput, Origin origin = {})
      : message_(std::move(message)), kind_(kind), origin_(origin) {}

  const char* what() const noexcept override { return message_.c_str(); }
  ErrorKind kind() const { return kind_; }
  const Origin& origin() const { return origin_; }

  // As Kaldi's scripts expect it.
  int exit_status() const { return kind_ == ErrorKind::kNothingDone ? 1 : 255; }

  // Puts "<context>: " in front of the message, unless that begins with it already.
  void AddContext(std::string_view context);

 private:
  std::string message_;
  ErrorKind kind_;
  Origin origin_;
};

// The trainer catches it to look for the cause.
class NumericalError : public Error {
 public:
  explicit NumericalError(std::string message) : Error(std::move(message), ErrorKind::kNumerical) {}
};

[[noreturn]] void ThrowError(ErrorKind kind, Origin origin, fmt::string_view format, fmt::format_args args);

// Throws an Error. Say what was found and what was expected, then what to try.
template <typename... Args>
[[noreturn]] void Fail(ErrorKind kind, Message<Args...> message, const Args&... args) {
  ThrowError(kind, message.origin, message.text, fmt::make_format_args(args...));
}

template <typename... Args>
[[noreturn]] void Fail(Message<Args...> message, const Args&... args) {
  ThrowError(ErrorKind::kBadInput, message.origin, message.text, fmt::make_format_args(args...));
}

template <typename... Args>
[[noreturn]] void FailNothingDone(Message<Args...> message, const Args&... args) {
  ThrowError(ErrorKind::kNothingDone, message.origin, message.text, fmt::make_format_args(args...));
}

// For a handler: throws its exception again, with the context if it is an Error or a lack of memory.
[[noreturn]] void RethrowWithContext(std::string_view context);
[[noreturn]] void RethrowWithContext(std::string_view kind, std::string_view name);

// Returns body(). An Error from it gets "<context>: " in front, and running out of memory becomes such an Error.
template <typename Body>
decltype(auto) WithContext(std::string_view context, Body&& body) {
  try {
    return body();
  } catch (...) {
    RethrowWithContext(context);
  }
}

// The same with "<kind> '<name>': ", which is only formatted on failure.
template <typename Body>
decltype(auto) WithContext(std::string_view kind, std::string_view name, Body&& body) {
  try {
    return body();
  } catch (...) {
    RethrowWithContext(kind, name);
  }
}

// The kind of the current errno, and the system's words for it.
ErrorKind SystemKind();
std::string SystemReason();

}  // namespace doppio
