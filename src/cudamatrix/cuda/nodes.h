// Lists of launches, and how one can stand for several.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "cudamatrix/cuda/runtime.h"

namespace doppio::cuda {

// A launch, or with no function a library call. Any grid can run any number of blocks.
struct Node {
  EntryPoint kernel;
  uint32_t grid = 0;
};

// Both take lists with the same library calls.

// Where the nodes of `part` are found in order. It is short of some if they are not.
std::vector<size_t> PlacesOf(std::span<const Node> part, std::span<const Node> all);

// The shortest list that holds both in order, or for very long ones a longer list.
std::vector<Node> Union(std::span<const Node> a, std::span<const Node> b);

}  // namespace doppio::cuda
