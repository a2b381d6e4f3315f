// Forward-backward over one sequence's supervision graph, on the host.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "chain/supervision.h"

namespace doppio::chain {

// Keeps its buffers from one sequence to the next. Use one on each thread.
class Numerator {
 public:
  // Appends the pdfs that the graph has, each once.
  void ListPdfs(const Fst& graph, std::vector<int32_t>& pdfs);

  // `values` has a row for each frame and a column for each of the graph's `pdfs`. It holds the network's output y on
  // entry, and the posteriors on return. Returns ln of the sum, over the graph's paths of num_frames arcs, of the
  // path's probability times exp(y) on each frame; minus infinity, with posteriors of 0, if there is no such path.
  double Compute(const SequenceSupervision& sequence, bool end_to_end, std::span<const int32_t> pdfs,
                 std::span<float> values);

 private:
  struct Transition {
    int32_t from;
    int32_t to;
    int32_t column;
    float cost;
    double weight;  // In the arithmetic of the current sweep.
  };
  struct Range {
    int32_t begin;
    int32_t end;
  };

  void Prepare(const SequenceSupervision& sequence, bool end_to_end, std::span<const int32_t> pdfs);
  Range StatesAt(int32_t t) const;  // Those in which a path can be after t frames.
  std::span<const Transition> TransitionsAt(int32_t t) const;
  double* Alpha(int32_t t);

  template <typename Arithmetic>
  double Forward(const Fst& graph, const float* y);
  template <typename Arithmetic>
  bool Backward(const Fst& graph);

  int32_t num_frames_ = 0;
  int32_t num_states_ = 0;
  size_t num_columns_ = 0;
  std::vector<int32_t> boundaries_;  // Of a frame graph; else empty.
  std::vector<Transition> transitions_;
  std::vector<int32_t> first_transition_;  // By state.
  std::vector<int32_t> column_of_pdf_;     // -1 between calls.

  std::vector<double> emissions_;  // frames x columns: exp(y), over the frame's largest.
  std::vector<double> alpha_;      // Sums to 1 on each frame.
  std::vector<double> rescale_;    // What made it so; the last is for the final costs.
  std::vector<double> beta_;       // Two frames.
  std::vector<double> posteriors_;
};

}  // namespace doppio::chain
