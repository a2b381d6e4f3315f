#include <algorithm>
#include <array>
#include <cstring>

#include "api/calls.h"
#include "base/log.h"
#include "cudamatrix/device/gpu.h"

namespace doppio::api {
namespace {

// A program that was compiled for an earlier release has a shorter struct.
DoppioOptions OptionsAt(const DoppioOptions* given) {
  DoppioOptions options{};
  if (given == nullptr) return options;
  if (given->size < sizeof given->size)
    Fail(ErrorKind::kBadSetting, "the options' `size` is {}; set it to sizeof(DoppioOptions)", given->size);
  std::memcpy(&options, given, std::min(given->size, sizeof options));
  return options;
}

cudamatrix::Gpu* GpuIfAny(const Context& context) {
  const ContextScope scope(context);
  const FoundGpu found = OpenGpu();
  Log("Using {}", found.gpu != nullptr ? found.gpu->Describe() : "the CPU, since " + found.why_not);
  return found.gpu;
}

Context ContextOf(const DoppioOptions& options) {
  constexpr std::array kPrecisions{Precision::kFp32, Precision::kBf16, Precision::kInt8};
  if (options.threads < 0 || options.threads > 1024)
    Fail(ErrorKind::kBadSetting, "`threads` is {}, but must be from 0 to 1024", options.threads);
  if (options.precision < 0 || options.precision >= std::ssize(kPrecisions))
    Fail(ErrorKind::kBadSetting, "there is no `precision` with the number {}", options.precision);
  Context context{.precision = kPrecisions[options.precision], .threads = options.threads, .verbosity = -1};
  if (options.log != nullptr) {
    context.verbosity = 0;
    context.log = [options](LogLevel level, std::string_view text) {
      options.log(options.log_data, std::min<int32_t>(static_cast<int32_t>(level), DOPPIO_LOG_INFO),
                  std::string(text).c_str());
    };
  }
  if (options.gpu != 0) context.gpu = GpuIfAny(context);
  return context;
}

const recognizer::Model& ModelOf(const DoppioModel* handle) { return NotNull(handle, "the model")->model; }

}  // namespace
}  // namespace doppio::api

namespace api = doppio::api;

DoppioStatus doppio_model_open(const char* folder, const DoppioOptions* options, DoppioModel** model) {
  return api::Give(model, [&] {
    const DoppioOptions given = api::OptionsAt(options);
    return new DoppioModel{doppio::recognizer::Model(api::NotNull(folder, "the folder's name"),
                                                     {given.beam, given.acoustic_scale}, api::ContextOf(given))};
  });
}

void doppio_model_free(DoppioModel* model) { delete model; }

DoppioStatus doppio_model_with_grammar(const DoppioModel* model, const char* const* phrases, size_t num_phrases,
                                       DoppioModel** restricted) {
  return api::Give(restricted, [&] {
    std::vector<std::string> list;
    for (size_t i = 0; i < num_phrases; ++i)
      list.emplace_back(api::NotNull(api::NotNull(phrases, "the phrases")[i], "a phrase"));
    return new DoppioModel{api::ModelOf(model).WithGrammar(list)};
  });
}

DoppioStatus doppio_model_sample_rate(const DoppioModel* model, int32_t* rate) {
  return api::Give(rate, [&] { return api::ModelOf(model).sample_rate(); });
}

DoppioStatus doppio_model_find_word(const DoppioModel* model, const char* word, int32_t* id) {
  return api::Give(id, [&] { return api::ModelOf(model).FindWord(api::NotNull(word, "the word")).value_or(-1); });
}

DoppioStatus doppio_model_transcribe(const DoppioModel* model, const char* audio_file, const DoppioResult** result) {
  return api::Give(result, [&] {
    return api::NewResult(api::ModelOf(model).Transcribe(api::NotNull(audio_file, "the file's name")));
  });
}

DoppioStatus doppio_speaker_model_open(const char* folder, const DoppioOptions* options, DoppioSpeakerModel** model) {
  return api::Give(model, [&] {
    return new DoppioSpeakerModel{doppio::recognizer::SpeakerModel(api::NotNull(folder, "the folder's name"),
                                                                   api::ContextOf(api::OptionsAt(options)))};
  });
}

void doppio_speaker_model_free(DoppioSpeakerModel* model) { delete model; }
