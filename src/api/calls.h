// What the functions of doppio.h share: the handles, and the way from C++'s errors and results to C's.
#pragma once

#include <string_view>

#include "api/doppio.h"
#include "base/error.h"
#include "base/function-ref.h"
#include "recognizer/stream.h"

struct DoppioModel {
  doppio::recognizer::Model model;
};

struct DoppioSpeakerModel {
  doppio::recognizer::SpeakerModel model;
};

struct DoppioStream {
  doppio::recognizer::Stream stream;
};

namespace doppio::api {

// Keeps the message of any exception for doppio_last_error.
DoppioStatus Call(FunctionRef<void()> body) noexcept;

template <typename T>
T* NotNull(T* pointer, std::string_view name) {
  if (pointer == nullptr) Fail(ErrorKind::kBadSetting, "the pointer to {} is NULL", name);
  return pointer;
}

// Stores what `make` returns, or else zero.
template <typename T, typename Make>
DoppioStatus Give(T* out, Make make) noexcept {
  return Call([&] {
    *NotNull(out, "the place for the answer") = {};
    *out = make();
  });
}

// For doppio_result_free.
const DoppioResult* NewResult(recognizer::Result result);

}  // namespace doppio::api
