#include <algorithm>
#include <array>
#include <utility>

#include "api/vosk/functions.h"
#include "api/vosk/handles.h"
#include "api/vosk/texts.h"

namespace doppio::api::vosk {
namespace {

class Recognizer {
 public:
  // All that a new stream is given.
  struct Settings {
    std::shared_ptr<DoppioModel> model;
    std::shared_ptr<DoppioSpeakerModel> speakers;
    int32_t alternatives = 0;
    std::array<float, 4> endpoints{};
  };

  Recognizer(const VoskModel& model, float rate) : whole_(model.model), rate_(WholeRate(rate)) { Restart({whole_}); }

  Format format;
  bool setting_failed = false;  // Vosk's setters return nothing, so the next audio is refused instead.

  template <typename Edit>
  void Change(Edit edit) {
    Settings settings = settings_;
    edit(settings);
    Apply(settings, stream_.get());
    settings_ = std::move(settings);
    format.alternatives = settings_.alternatives > 0;
  }

  // An empty one stands for the model's own language model.
  void SetGrammar(const std::vector<std::string>& phrases) {
    if (running_) throw std::logic_error("a grammar can be set only between utterances; ask for the result first");
    std::vector<const char*> pointers(phrases.size());
    std::transform(phrases.begin(), phrases.end(), pointers.begin(), [](const auto& phrase) { return phrase.c_str(); });
    Settings settings = settings_;
    settings.model = whole_;
    if (!phrases.empty())
      settings.model = Get<DoppioModel>(doppio_model_with_grammar, whole_.get(), pointers.data(), pointers.size());
    Restart(std::move(settings));
  }

  int Accept(std::span<const char> bytes) {
    const std::vector<int16_t> samples = joiner_.Join(bytes);
    return Accept(doppio_stream_accept_int16, std::span(samples));
  }

  template <typename Function, typename Sample>
  int Accept(Function accept, std::span<Sample> samples) {
    if (std::exchange(setting_failed, false)) throw std::runtime_error("audio was refused, since a setting had failed");
    Check(accept(stream_.get(), samples.data(), samples.size()));
    samples_ += std::ssize(samples);
    running_ = true;
    int32_t at_endpoint = 0;
    Check(doppio_stream_at_endpoint(stream_.get(), &at_endpoint));
    return at_endpoint;
  }

  const char* Partial() {
    return Keep(running_ ? PartialText(*Take(doppio_stream_partial), format) : EmptyText(format));
  }

  const char* Result() {
    return Keep(std::exchange(running_, false) ? ResultText(*Take(doppio_stream_cut), format) : EmptyText(format));
  }

  // Words that were still in the buffers at the last result come out here.
  const char* FinalResult() {
    const bool had_audio = std::exchange(running_, false) && samples_ > samples_at_start_;
    const Format before = format;
    const Owned<DoppioStream> ended = Restart(settings_);
    const auto result = Get<const DoppioResult>(doppio_stream_flush, ended.get());
    return Keep(had_audio || result->num_words > 0 ? ResultText(*result, before) : EmptyText(before));
  }

 private:
  static void Apply(const Settings& settings, DoppioStream* stream) {
    const auto [scale, start, end, most] = settings.endpoints;
    Check(doppio_stream_set_alternatives(stream, settings.alternatives));
    Check(doppio_stream_set_speaker_model(stream, settings.speakers.get()));
    Check(doppio_stream_set_endpoints(stream, scale, start, end, most));
  }

  // Returns the stream that there was. Times go on, and adaptation to the speaker is lost.
  Owned<DoppioStream> Restart(Settings settings) {
    Owned<DoppioStream> stream = Get<DoppioStream>(doppio_stream_open, settings.model.get(), rate_);
    Apply(settings, stream.get());
    settings_ = std::move(settings);
    joiner_ = {};
    samples_at_start_ = samples_;
    format.offset = static_cast<double>(samples_) / rate_;
    return std::exchange(stream_, std::move(stream));
  }

  template <typename Function>
  Owned<const DoppioResult> Take(Function function) {
    return Get<const DoppioResult>(function, stream_.get());
  }

  const char* Keep(std::string text) { return (text_ = std::move(text)).c_str(); }

  std::shared_ptr<DoppioModel> whole_;
  int32_t rate_;
  Settings settings_;
  Owned<DoppioStream> stream_;
  SampleJoiner joiner_;
  int64_t samples_ = 0;
  int64_t samples_at_start_ = 0;
  bool running_ = false;  // Whether audio has come since the last result.
  std::string text_;
};

Recognizer& Of(VoskRecognizer* handle) { return At(reinterpret_cast<Recognizer*>(handle)); }

template <typename Prepare>
VoskRecognizer* NewRecognizer(VoskModel* model, float rate, Prepare prepare) {
  return Or<VoskRecognizer*>(nullptr, [&] {
    auto recognizer = std::make_unique<Recognizer>(At(model), rate);
    prepare(*recognizer);
    return reinterpret_cast<VoskRecognizer*>(recognizer.release());
  });
}

template <typename Action>
void Set(VoskRecognizer* handle, Action action) {
  const bool done = Or(false, [&] { return action(Of(handle)), true; });
  if (!done && handle != nullptr) Of(handle).setting_failed = true;
}

template <typename Edit>
void Change(VoskRecognizer* handle, Edit edit) {
  Set(handle, [&](Recognizer& recognizer) { recognizer.Change(edit); });
}

const char* TextOf(VoskRecognizer* handle, const char* (Recognizer::*get)()) {
  return Or<const char*>(nullptr, [&] { return (Of(handle).*get)(); });
}

}  // namespace

extern "C" {

VoskRecognizer* vosk_recognizer_new(VoskModel* model, float rate) {
  return NewRecognizer(model, rate, [](Recognizer&) {});
}

VoskRecognizer* vosk_recognizer_new_spk(VoskModel* model, float rate, VoskSpkModel* speakers) {
  return NewRecognizer(model, rate, [&](Recognizer& made) {
    made.Change([&](Recognizer::Settings& settings) { settings.speakers = At(speakers).model; });
  });
}

VoskRecognizer* vosk_recognizer_new_grm(VoskModel* model, float rate, const char* grammar) {
  return NewRecognizer(model, rate, [&](Recognizer& made) { made.SetGrammar(ParseGrammar(&At(grammar))); });
}

void vosk_recognizer_free(VoskRecognizer* recognizer) { delete reinterpret_cast<Recognizer*>(recognizer); }

void vosk_recognizer_set_spk_model(VoskRecognizer* recognizer, VoskSpkModel* speakers) {
  Change(recognizer, [&](Recognizer::Settings& settings) { settings.speakers = At(speakers).model; });
}

void vosk_recognizer_set_grm(VoskRecognizer* recognizer, const char* grammar) {
  Set(recognizer, [&](Recognizer& own) { own.SetGrammar(ParseGrammar(&At(grammar))); });
}

void vosk_recognizer_set_max_alternatives(VoskRecognizer* recognizer, int count) {
  Change(recognizer, [&](Recognizer::Settings& settings) { settings.alternatives = std::clamp(count, 0, 1000); });
}

void vosk_recognizer_set_words(VoskRecognizer* recognizer, int on) {
  Set(recognizer, [&](Recognizer& own) { own.format.words = on != 0; });
}

void vosk_recognizer_set_partial_words(VoskRecognizer* recognizer, int on) {
  Set(recognizer, [&](Recognizer& own) { own.format.partial_words = on != 0; });
}

void vosk_recognizer_set_nlsml(VoskRecognizer* recognizer, int on) {
  Set(recognizer, [&](Recognizer& own) { own.format.nlsml = on != 0; });
}

void vosk_recognizer_set_endpointer_mode(VoskRecognizer* recognizer, int mode) {
  Change(recognizer, [&](Recognizer::Settings& settings) {
    constexpr std::array kScales{1.0F, 0.75F, 1.5F, 4.0F};
    if (mode < 0 || mode >= std::ssize(kScales))
      throw std::invalid_argument("there is no endpointer mode " + std::to_string(mode));
    settings.endpoints = {kScales[mode]};
  });
}

void vosk_recognizer_set_endpointer_delays(VoskRecognizer* recognizer, float start, float end, float most) {
  Change(recognizer, [&](Recognizer::Settings& settings) { settings.endpoints = {0, start, end, most}; });
}

int vosk_recognizer_accept_waveform(VoskRecognizer* recognizer, const char* bytes, int count) {
  return Or(-1, [&] { return Of(recognizer).Accept(SpanOf(bytes, count)); });
}

int vosk_recognizer_accept_waveform_s(VoskRecognizer* recognizer, const int16_t* samples, int count) {
  return Or(-1, [&] { return Of(recognizer).Accept(doppio_stream_accept_int16, SpanOf(samples, count)); });
}

int vosk_recognizer_accept_waveform_f(VoskRecognizer* recognizer, const float* samples, int count) {
  return Or(-1, [&] {
    const std::span<const float> given = SpanOf(samples, count);
    std::vector<float> scaled(given.size());
    std::transform(given.begin(), given.end(), scaled.begin(), [](float sample) { return sample / 32768; });
    return Of(recognizer).Accept(doppio_stream_accept_float, std::span(scaled));
  });
}

const char* vosk_recognizer_result(VoskRecognizer* recognizer) { return TextOf(recognizer, &Recognizer::Result); }

const char* vosk_recognizer_partial_result(VoskRecognizer* recognizer) {
  return TextOf(recognizer, &Recognizer::Partial);
}

const char* vosk_recognizer_final_result(VoskRecognizer* recognizer) {
  return TextOf(recognizer, &Recognizer::FinalResult);
}

void vosk_recognizer_reset(VoskRecognizer* recognizer) { TextOf(recognizer, &Recognizer::Result); }

}  // extern "C"
}  // namespace doppio::api::vosk
