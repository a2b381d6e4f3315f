// What LF-MMI is told about the sequences of a minibatch: for each, the pdf sequences that its transcript allows.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/function-ref.h"
#include "io/reader.h"
#include "io/writer.h"
#include "wfst/fst.h"

namespace doppio::chain {

// Thrown for an utterance or chunk that cannot be trained on. Tools leave it out, with a warning.
class Unusable : public Error {
 public:
  explicit Unusable(std::string reason) : Error(std::move(reason)) {}
};

// Runs the body, and returns the reason if it throws Unusable.
std::optional<std::string> WhyUnusable(FunctionRef<void()> body);

struct SequenceSupervision {
  Fst graph;  // An epsilon-free acceptor. Labels are pdf + 1, or transition-ids until the utterance is cut.
  int32_t num_frames = 0;
};

struct Supervision {
  float weight = 1;
  int32_t label_dim = 0;  // The number of pdfs, or of transition-ids.

  // False: frame graphs (frame-graph.h), which say when each pdf may occur. True: graphs with self-loops that leave the
  // timing free, as in flat-start training and in unconstrained examples.
  bool end_to_end = false;

  // Their lengths may differ in memory, but not in a file.
  std::vector<SequenceSupervision> sequences;

  // One pdf per frame along some path, for LDA statistics. Only unmerged unconstrained examples have it.
  std::vector<int32_t> alignment_pdfs;

  int32_t NumSequences() const { return static_cast<int32_t>(sequences.size()); }
  int32_t MaxFrames() const;
  int64_t TotalFrames() const;

  // Adds the sequences of another supervision, which must be of the same kind, dimension and weight.
  void Append(Supervision other);
};

// Files hold the frame graphs of a minibatch as one concatenated graph.
void Read(Reader& in, Supervision& supervision);
void Write(Writer& out, const Supervision& supervision);

}  // namespace doppio::chain
