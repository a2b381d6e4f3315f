#include "api/vosk/handles.h"

#include <array>
#include <atomic>
#include <cmath>
#include <cstdio>
#include <cstring>

#include "api/vosk/functions.h"

namespace doppio::api::vosk {
namespace {

std::atomic<int> log_level = 0;

// Vosk's levels are 0 for information, -1 for warnings and -2 for errors.
void Print(void* /*data*/, int32_t level, const char* message) {
  constexpr std::array kNames{"ERROR", "WARNING", "LOG"};
  if (level - DOPPIO_LOG_INFO <= log_level) std::fprintf(stderr, "%s (VoskAPI:Doppio) %s\n", kNames[level], message);
}

}  // namespace

void LogFailure(const char* message) noexcept { Print(nullptr, DOPPIO_LOG_ERROR, message); }

DoppioOptions OptionsFor(int32_t threads) { return {.size = sizeof(DoppioOptions), .threads = threads, .log = Print}; }

int32_t WholeRate(float rate) {
  if (!(rate >= 1 && rate < 1e9F)) throw std::invalid_argument("the sample rate is " + std::to_string(rate));
  return static_cast<int32_t>(std::lround(rate));
}

std::vector<int16_t> SampleJoiner::Join(std::span<const char> bytes) {
  rest_.insert(rest_.end(), bytes.begin(), bytes.end());
  std::vector<int16_t> samples(rest_.size() / 2);
  if (!samples.empty()) std::memcpy(samples.data(), rest_.data(), 2 * samples.size());
  rest_ = std::vector(rest_.begin() + 2 * std::ssize(samples), rest_.end());
  return samples;
}

extern "C" void vosk_set_log_level(int level) { log_level = level; }

}  // namespace doppio::api::vosk
