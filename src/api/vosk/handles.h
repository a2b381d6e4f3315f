// The handles of doppio.h with owners, its errors as exceptions, and the way from those to Vosk's log.
#pragma once

#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "api/doppio.h"

namespace doppio::api::vosk {

struct Free {
  void operator()(DoppioModel* model) const { doppio_model_free(model); }
  void operator()(DoppioSpeakerModel* model) const { doppio_speaker_model_free(model); }
  void operator()(DoppioStream* stream) const { doppio_stream_free(stream); }
  void operator()(const DoppioResult* result) const { doppio_result_free(result); }
};

template <typename T>
using Owned = std::unique_ptr<T, Free>;

inline void Check(DoppioStatus status) {
  if (status != DOPPIO_OK) throw std::runtime_error(doppio_last_error());
}

// Calls a function that gives a T* through its last argument.
template <typename T, typename Function, typename... Args>
Owned<T> Get(Function function, Args... args) {
  T* made = nullptr;
  Check(function(args..., &made));
  return Owned<T>(made);
}

template <typename T>
T& At(T* pointer) {
  if (pointer == nullptr) throw std::invalid_argument("an argument is NULL");
  return *pointer;
}

void LogFailure(const char* message) noexcept;

// What the body returns, or else `failure`, once the error has been logged.
template <typename T, typename Body>
T Or(T failure, Body body) noexcept {
  try {
    return body();
  } catch (const std::exception& error) {
    LogFailure(error.what());
    return failure;
  }
}

// With Vosk's log.
DoppioOptions OptionsFor(int32_t threads);

// Rounded.
int32_t WholeRate(float rate);

template <typename T>
std::span<const T> SpanOf(const T* values, int count) {
  if (count < 0) throw std::invalid_argument("the length of the audio is " + std::to_string(count));
  return count == 0 ? std::span<const T>() : std::span(&At(values), count);
}

// Samples from bytes that may be cut anywhere.
class SampleJoiner {
 public:
  std::vector<int16_t> Join(std::span<const char> bytes);

 private:
  std::vector<char> rest_;
};

}  // namespace doppio::api::vosk

struct VoskModel {
  std::shared_ptr<DoppioModel> model;
};

struct VoskSpkModel {
  std::shared_ptr<DoppioSpeakerModel> model;
};
