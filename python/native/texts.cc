// Subtitles and TextGrids from words.

#include <algorithm>

#include "native/calls.h"
#include "recognizer/text/subtitles.h"
#include "recognizer/text/text-grid.h"

namespace doppio::python {
namespace {

// Users may have made or moved the words themselves.
std::vector<recognizer::Word> TimedWords(const Words& tuples) {
  constexpr double kLatest = 1e9;
  std::vector<recognizer::Word> words = FromTuples(tuples);
  for (const recognizer::Word& word : words) {
    if (!(word.begin >= 0 && word.begin <= word.end && word.end < kLatest))
      Fail("the word '{}' cannot last from {:g} to {:g} s", word.text, word.begin, word.end);
  }
  if (!words.empty() && std::all_of(words.begin(), words.end(), [](const auto& word) { return word.end == 0; }))
    Fail(ErrorKind::kUnsupported,
         "the words have no times; the model's phones are not marked with their places in words");
  return words;
}

}  // namespace

void DefineTexts(nb::module_& module) {
  using namespace nb::literals;
  module.def(
      "subtitles",
      [](const Words& words, bool web) {
        const recognizer::Passage passage{.result = {{TimedWords(words)}}};
        recognizer::Subtitles subtitles(web);
        return Text{subtitles.Header() + subtitles.Cues({&passage, 1})};
      },
      "words"_a, "web"_a);
  module.def(
      "text_grid",
      [](const Words& words, const Words& phones, double seconds) {
        const recognizer::Passage passage{
            .end = seconds, .result = {{TimedWords(words)}}, .phones = TimedWords(phones)};
        return Text{recognizer::ToTextGrid({&passage, 1})};
      },
      "words"_a, "phones"_a, "seconds"_a);
}

}  // namespace doppio::python
