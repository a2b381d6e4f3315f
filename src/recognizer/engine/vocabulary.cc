#include "recognizer/engine/vocabulary.h"

#include "base/unicode.h"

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
    ids_.emplace(word, id);
    if (std::string folded = FoldCase(word); folded != word) folded_.emplace(std::move(folded), id);
  }
}

std::optional<int32_t> Vocabulary::FindExactly(std::string_view word) const {
  const auto found = ids_.find(word);
  return found != ids_.end() ? std::optional(found->second) : std::nullopt;
}

std::optional<int32_t> Vocabulary::Find(std::string_view word) const {
  for (const std::string_view form : {word, TrimPunctuation(word)}) {
    if (const std::optional<int32_t> id = FindExactly(form)) return id;
    const std::string folded = FoldCase(form);
    if (const std::optional<int32_t> id = FindExactly(folded)) return id;
    if (const auto found = folded_.find(folded); found != folded_.end()) return found->second;
  }
  return std::nullopt;
}

std::optional<int32_t> Vocabulary::Unknown() const {
  for (const char* name : {"[unk]", "<unk>", "<UNK>", "[UNK]", "<SPOKEN_NOISE>"}) {
    if (const std::optional<int32_t> id = FindExactly(name)) return id;
  }
  return std::nullopt;
}

}  // namespace doppio::recognizer
