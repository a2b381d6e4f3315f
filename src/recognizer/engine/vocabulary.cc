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

Vocabulary::Vocabulary(const Engine& engine) : words_(engine.words), has_label_(OutputLabels(*engine.graph.left)) {
  if (engine.graph.right) labels_ = InputLabelsOfWords(*engine.graph.right, words_.NextId());
  for (const auto& [id, word] : words_.symbols()) {
    if (!IsSpoken(id)) continue;
    if (std::string folded = FoldCase(word); folded != word) folded_.emplace(std::move(folded), id);
  }
}

bool Vocabulary::IsSpoken(int32_t word) const {
  const int32_t label = LabelOf(word);
  return label != kEpsilon && label < std::ssize(has_label_) && has_label_[label] && words_.Symbol(word) != "#0";
}

std::optional<int32_t> Vocabulary::Find(std::string_view word) const {
  for (const std::string_view form : {word, TrimPunctuation(word)}) {
    const std::string folded = FoldCase(form);
    for (const std::optional<int32_t> id : {words_.Find(form), words_.Find(folded)}) {
      if (id && IsSpoken(*id)) return id;
    }
    if (const auto found = folded_.find(folded); found != folded_.end()) return found->second;
  }
  return std::nullopt;
}

std::optional<int32_t> Vocabulary::Unknown() const {
  for (const char* name : {"[unk]", "<unk>", "<UNK>", "[UNK]", "<SPOKEN_NOISE>"}) {
    if (const std::optional<int32_t> id = words_.Find(name); id && IsSpoken(*id)) return id;
  }
  return std::nullopt;
}

}  // namespace doppio::recognizer
