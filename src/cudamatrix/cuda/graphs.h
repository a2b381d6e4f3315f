// CUDA graphs for batches that recur. A library call's arguments are a part of its graph, so batches share a graph only
// if those are the same. Our own kernels find theirs in the packet, and do nothing where that has no job for them. So a
// graph grows to hold all the kernels that its batches have had, whichever way the coins of a training step fell.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/function-ref.h"
#include "base/pinned.h"
#include "cudamatrix/cuda/nodes.h"
#include "cudamatrix/cuda/packets.h"

namespace doppio::cuda {

class Graph : Pinned {
 public:
  ~Graph() { Discard(); }

  // Gives each of a batch's nodes its place among nodes(). If those must change for that, it has to be captured again.
  std::vector<size_t> Fit(std::span<const Node> batch);

  std::span<const Node> nodes() const { return nodes_; }
  int64_t uses() const { return uses_; }
  bool captured() const { return executable_ != nullptr; }

  // `issue` puts the packet's copy in the stream, and then the nodes. It may only do that. A failure is an Error, after
  // which the stream is as it was.
  void Capture(FunctionRef<void()> issue);
  void Launch(Transfer packet);

 private:
  void Discard();

  std::vector<Node> nodes_;
  size_t largest_batch_ = 0;
  int64_t uses_ = 0;
  cudaGraph_t graph_ = nullptr;
  cudaGraphNode_t copy_ = nullptr;
  cudaGraphExec_t executable_ = nullptr;
};

// Keeps the most recently used.
class Graphs {
 public:
  // The operands are those of the library calls, in order.
  Graph& For(std::string key, std::vector<const void*> operands);

  // What a library has captured may be tied to an allocation, and not just to its address.
  void Forget(std::span<const std::byte> freed);
  void Clear() { entries_.clear(); }

 private:
  struct Entry {
    Graph graph;
    std::vector<const void*> operands;  // Sorted.
    int64_t last_use = 0;
  };

  std::unordered_map<std::string, Entry> entries_;
  int64_t clock_ = 0;
};

}  // namespace doppio::cuda
