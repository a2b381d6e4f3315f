#include "recognizer/engine/vocabulary.h"

#include <array>

#include "lang/written-text.h"

namespace doppio::recognizer {
namespace {

// A graph has either the same label on both sides of all its words, or on hardly any, so the first ones tell.
std::vector<int32_t> InputLabelsOfWords(const wfst::ArcSource& grammar, int32_t words) {
  constexpr int64_t kEnoughAlike = 10000;
  std::vector<int32_t> labels(words);
  std::vector<Arc> arcs;
  int64_t alike = 0;
  bool differ = false;
  for (int32_t s = 0; s < grammar.NumStates() && (differ || alike < kEnoughAlike); ++s) {
    ReadState(grammar, s, arcs);
    for (const Arc& arc : arcs) {
      if (arc.olabel == kEpsilon || arc.olabel >= words) continue;
      labels[arc.olabel] = arc.ilabel;
      differ |= arc.ilabel != arc.olabel;
      ++alike;
    }
  }
  return differ ? labels : std::vector<int32_t>();
}

}  // namespace

Vocabulary::Vocabulary(const Engine& engine) {
  if (engine.graph.right && !engine.texts.empty())
    labels_ = InputLabelsOfWords(*engine.graph.right, engine.texts.back().first + 1);
  const std::vector<bool> has_label = OutputLabels(*engine.graph.left);
  for (const auto& [id, word] : engine.texts) {
    const int32_t label = LabelOf(id);
    if (label == kEpsilon || label >= std::ssize(has_label) || !has_label[label] || word == "#0") continue;
    index_.Add(word, id);
  }
}

std::optional<int32_t> Vocabulary::Find(std::string_view word) const {
  if (const std::optional<int32_t> id = index_.Find(word)) return id;
  const std::vector<lang::WrittenWord> found = lang::FindWords(std::array{std::string(word)}, index_);
  return found.size() == 1 ? index_.Find(found[0].text) : std::nullopt;
}

std::optional<int32_t> Vocabulary::Unknown() const {
  for (const char* name : {"[unk]", "<unk>", "<SPOKEN_NOISE>"}) {
    if (const std::optional<int32_t> id = index_.Find(name)) return id;
  }
  return std::nullopt;
}

}  // namespace doppio::recognizer
