#include "native/values.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/error.h"
#include "data/utterance-audio.h"

namespace doppio::python {
namespace {

class ArraySource final : public audio::AudioSource {
 public:
  ArraySource(const ArrayIn<float, 2>& array, int32_t sample_rate)
      : rest_(array.data(), array.size()),
        length_(static_cast<int64_t>(array.shape(0))),
        channels_(CheckedExtent(array.shape(1))),
        sample_rate_(sample_rate) {}

  audio::Wave Next() override {
    const auto block = rest_.first(std::min(rest_.size(), size_t{8192} * channels_));
    rest_ = rest_.subspan(block.size());
    return audio::Deinterleave({block.begin(), block.end()}, sample_rate_, channels_);
  }

  int64_t length() const override { return length_; }

 private:
  std::span<const float> rest_;
  int64_t length_;
  int32_t channels_;
  int32_t sample_rate_;
};

double ToMilliseconds(double seconds) { return std::round(1000 * seconds) / 1000; }

}  // namespace

int32_t CheckedExtent(size_t extent) {
  if (extent > std::numeric_limits<int32_t>::max())
    Fail(ErrorKind::kUnsupported, "an array has a length of {}, which is over the limit of 2^31 - 1", extent);
  return static_cast<int32_t>(extent);
}

Words ToTuples(const std::vector<recognizer::Word>& words) {
  Words tuples;
  for (const recognizer::Word& word : words)
    tuples.emplace_back(Text{word.text}, ToMilliseconds(word.begin), ToMilliseconds(word.end), word.confidence);
  return tuples;
}

std::vector<recognizer::Word> FromTuples(const Words& words) {
  std::vector<recognizer::Word> result;
  for (const auto& [text, begin, end, confidence] : words) result.push_back({text.bytes, begin, end, confidence});
  return result;
}

ResultTuple ToTuple(const recognizer::Result& result) {
  std::vector<std::tuple<Words, double>> alternatives;
  for (const recognizer::Hypothesis& each : result.alternatives)
    alternatives.emplace_back(ToTuples(each.words), each.cost);
  return {ToTuples(result.words), result.cost, std::move(alternatives), result.speaker};
}

data::Utterance UtteranceOf(const Audio& audio) {
  if (const auto* path = std::get_if<std::filesystem::path>(&audio))
    return data::UtteranceOfFile(*path == "-" ? "./-" : path->string());
  const auto& [samples, sample_rate] = std::get<1>(audio);
  data::Utterance utterance = data::UtteranceOfFile("the array");
  utterance.source = std::make_shared<ArraySource>(samples, sample_rate);
  return utterance;
}

audio::Wave ReadMixed(const Audio& audio) {
  const data::Utterance utterance = UtteranceOf(audio);
  data::UtteranceReader reader;
  data::UtteranceAudio blocks(utterance, reader);
  Vector samples;
  for (audio::Wave block = blocks.NextMixed(); block.length() > 0; block = blocks.NextMixed()) {
    CheckedExtent(samples.size() + block.length());
    samples.insert(samples.end(), block.samples.values().begin(), block.samples.values().end());
  }
  const int32_t length = CheckedExtent(samples.size());
  return {blocks.band().sample_rate, Matrix(1, length, std::move(samples))};
}

}  // namespace doppio::python
