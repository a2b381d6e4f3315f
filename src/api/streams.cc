#include <algorithm>
#include <cmath>

#include "api/calls.h"

namespace doppio::api {
namespace {

using recognizer::Stream;
using recognizer::StreamOptions;

template <typename Handle>
auto& StreamOf(Handle* handle) {
  return NotNull(handle, "the stream")->stream;
}

DoppioStatus Change(DoppioStream* handle, FunctionRef<void(StreamOptions&)> change) {
  return Call([&] {
    StreamOptions options = StreamOf(handle).options();
    change(options);
    StreamOf(handle).Change(std::move(options));
  });
}

template <typename Sample>
DoppioStatus Feed(DoppioStream* handle, const Sample* samples, size_t count,
                  void (Stream::*take)(std::span<const float>)) {
  constexpr size_t kMostAtOnce = 1 << 16;
  constexpr float kScale = std::is_floating_point_v<Sample> ? 32768 : 1;
  return Call([&] {
    Stream& stream = StreamOf(handle);
    if (count == 0) return;
    const std::span<const Sample> all(NotNull(samples, "the samples"), count);
    const auto is_sound = [=](float sample) { return std::abs(sample) * kScale < Stream::kLargestSample; };
    if (const auto bad = std::find_if_not(all.begin(), all.end(), is_sound); bad != all.end())
      Fail("sample {} is {}, which is no sound", bad - all.begin(), *bad);
    std::vector<float> block;
    for (size_t first = 0; first < count; first += block.size()) {
      block.resize(std::min(kMostAtOnce, count - first));
      for (size_t i = 0; i < block.size(); ++i) block[i] = kScale * all[first + i];
      (stream.*take)(block);
    }
  });
}

}  // namespace

extern "C" {

DoppioStatus doppio_stream_open(const DoppioModel* model, int32_t sample_rate, DoppioStream** stream) {
  return Give(stream, [&] { return new DoppioStream{Stream(NotNull(model, "the model")->model, {sample_rate})}; });
}

void doppio_stream_free(DoppioStream* stream) { delete stream; }

DoppioStatus doppio_stream_set_alternatives(DoppioStream* stream, int32_t count) {
  return Change(stream, [&](StreamOptions& options) { options.alternatives = count; });
}

DoppioStatus doppio_stream_set_speaker_model(DoppioStream* stream, const DoppioSpeakerModel* speakers) {
  return Change(stream, [&](StreamOptions& options) {
    options.speakers = speakers != nullptr ? std::optional(speakers->model) : std::nullopt;
  });
}

DoppioStatus doppio_stream_set_endpoints(DoppioStream* stream, float pause_scale, float before_speech,
                                         float after_speech, float longest) {
  return Change(stream, [&](StreamOptions& options) {
    options.endpoints = {pause_scale, before_speech, after_speech, longest};
  });
}

DoppioStatus doppio_stream_accept_int16(DoppioStream* stream, const int16_t* samples, size_t count) {
  return Feed(stream, samples, count, &Stream::Accept);
}

DoppioStatus doppio_stream_accept_float(DoppioStream* stream, const float* samples, size_t count) {
  return Feed(stream, samples, count, &Stream::Accept);
}

DoppioStatus doppio_stream_queue_int16(DoppioStream* stream, const int16_t* samples, size_t count) {
  return Feed(stream, samples, count, &Stream::Queue);
}

DoppioStatus doppio_stream_queue_float(DoppioStream* stream, const float* samples, size_t count) {
  return Feed(stream, samples, count, &Stream::Queue);
}

DoppioStatus doppio_streams_advance(DoppioStream* const* streams, size_t count) {
  return Call([&] {
    std::vector<Stream*> list;
    for (size_t i = 0; i < count; ++i) list.push_back(&StreamOf(NotNull(streams, "the streams")[i]));
    Stream::Advance(list);
  });
}

DoppioStatus doppio_stream_next(DoppioStream* stream, const DoppioResult** sentence) {
  return Give(sentence, [&] {
    std::vector<recognizer::Result> taken = StreamOf(stream).TakeSentences(1);
    return taken.empty() ? nullptr : NewResult(std::move(taken[0]));
  });
}

DoppioStatus doppio_stream_partial(const DoppioStream* stream, const DoppioResult** guess) {
  return Give(guess, [&] { return NewResult({StreamOf(stream).Untaken()}); });
}

DoppioStatus doppio_stream_at_endpoint(const DoppioStream* stream, int32_t* at_endpoint) {
  return Give(at_endpoint, [&] { return StreamOf(stream).IsAtEndpoint() ? 1 : 0; });
}

DoppioStatus doppio_stream_cut(DoppioStream* stream, const DoppioResult** result) {
  return Give(result, [&] { return NewResult(StreamOf(stream).Cut()); });
}

DoppioStatus doppio_stream_flush(DoppioStream* stream, const DoppioResult** result) {
  return Give(result, [&] { return NewResult(StreamOf(stream).Flush()); });
}

}  // extern "C"
}  // namespace doppio::api
