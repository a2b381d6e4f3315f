#include "recognizer/text/passage.h"

#include <algorithm>

namespace doppio::recognizer {

Passage PassageOf(const data::Utterance& utterance, double seconds, Result result, std::vector<Word> phones) {
  Passage passage{.id = utterance.id, .end = seconds, .result = std::move(result), .phones = std::move(phones)};
  if (!utterance.segment) return passage;
  passage.recording = utterance.audio.key;
  passage.channel = std::max(utterance.segment->channel, 0) + 1;
  const double offset = utterance.segment->begin;
  const auto shift = [&](std::vector<Word>& words) {
    for (Word& word : words) {
      word.begin += offset;
      word.end += offset;
    }
  };
  passage.end += offset;
  shift(passage.result.words);
  shift(passage.phones);
  for (Hypothesis& alternative : passage.result.alternatives) shift(alternative.words);
  return passage;
}

std::vector<Passage> PassagesByChannel(const data::Utterance& utterance, double seconds,
                                       const std::vector<std::vector<Result>>& channels) {
  std::vector<Passage> passages;
  for (int32_t channel = 0; channel < std::ssize(channels); ++channel) {
    for (const Result& sentence : channels[channel]) {
      Passage& passage = passages.emplace_back(PassageOf(utterance, seconds, sentence));
      passage.channel += channel;
      passage.names_channel = true;
    }
  }
  std::stable_sort(passages.begin(), passages.end(), [](const Passage& a, const Passage& b) {
    return a.result.words[0].begin < b.result.words[0].begin;
  });
  if (passages.empty()) passages.push_back(PassageOf(utterance, seconds, {}));
  return passages;
}

}  // namespace doppio::recognizer
