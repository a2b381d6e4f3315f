// Merges examples of one structure into minibatches.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "train/example.h"

namespace doppio::train {

// What examples must share to be merged: their names, indexes and dimensions.
struct ExampleStructure {
  int32_t size = 0;  // Rows of the largest entry, which is normally the input with its context
  std::string signature;
  std::string open_signature;  // The same without the lengths of the entries whose frames are evenly spaced.

  // An entry that is already merged is an error.
  void Add(std::string_view name, std::span<const Index> indexes, int32_t dim);
  void Add(std::span<const NnetIo> list);

  // Makes it stand for all sizes of a range whose smallest is at least (1 - max_padding) times its largest.
  void Widen(float max_padding);

  bool operator<(const ExampleStructure& other) const { return signature < other.signature; }
};

// Joins lists of the same names: member i gets n = i, and its rows follow those of member i - 1. The result is sorted
// by name, as Kaldi's is.
std::vector<NnetIo> MergeIo(std::span<const std::vector<NnetIo>* const> members, bool compress);

ExampleStructure StructureOf(const Example& example);
Example Merge(std::span<const Example> members, bool compress);

}  // namespace doppio::train
