#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lang/word-index.h"
#include "recognizer/engine/engine.h"

namespace doppio::recognizer {

// The words that a model's left graph can put out, for composing that with a grammar or a transcript.
class Vocabulary {
 public:
  // It reads the whole graph.
  explicit Vocabulary(const Engine& engine);

  // The id of the word as it is, or else of one that differs only in case and in punctuation at its ends.
  std::optional<int32_t> Find(std::string_view word) const;

  const lang::WordIndex& index() const { return index_; }

  // The word that stands for all others.
  std::optional<int32_t> Unknown() const;

  // What the left graph puts out for a word, which Gr.fst may have renumbered.
  int32_t LabelOf(int32_t word) const { return word < std::ssize(labels_) ? labels_[word] : word; }

 private:
  std::vector<int32_t> labels_;  // Empty if they are the ids.
  lang::WordIndex index_;
};

}  // namespace doppio::recognizer
