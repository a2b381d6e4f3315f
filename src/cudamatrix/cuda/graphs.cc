#include "cudamatrix/cuda/graphs.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <utility>

namespace doppio::cuda {

std::vector<size_t> Graph::Fit(std::span<const Node> batch) {
  constexpr size_t kSpareNodes = 32;
  ++uses_;
  largest_batch_ = std::max(largest_batch_, batch.size());
  std::vector<size_t> places = PlacesOf(batch, nodes_);
  if (places.size() < batch.size()) {
    Discard();
    nodes_ = Union(nodes_, batch);
    if (nodes_.size() > 2 * largest_batch_ + kSpareNodes) nodes_.assign(batch.begin(), batch.end());
    places = PlacesOf(batch, nodes_);
  }
  for (size_t i = 0; i < batch.size(); ++i) {
    uint32_t& grid = nodes_[places[i]].grid;
    if (batch[i].grid > 2 * grid) Discard();  // It would leave too much of the card idle.
    if (!captured() && batch[i].grid > grid) grid = std::bit_ceil(batch[i].grid);
  }
  return places;
}

void Graph::Capture(FunctionRef<void()> issue) {
  Check(cudaStreamBeginCapture(Stream(), cudaStreamCaptureModeThreadLocal), "cudaStreamBeginCapture");
  bool capturing = true;
  try {
    issue();
    capturing = false;
    Check(cudaStreamEndCapture(Stream(), &graph_), "cudaStreamEndCapture");
    size_t roots = 1;
    Check(cudaGraphGetRootNodes(graph_, &copy_, &roots), "cudaGraphGetRootNodes");
    Check(cudaGraphInstantiate(&executable_, graph_, 0), "cudaGraphInstantiate");
  } catch (...) {
    if (capturing) static_cast<void>(cudaStreamEndCapture(Stream(), &graph_));
    Discard();
    static_cast<void>(cudaGetLastError());  // Clears it.
    throw;
  }
  ++Counts().captures;
}

void Graph::Launch(Transfer packet) {
  Check(cudaGraphExecMemcpyNodeSetParams1D(executable_, copy_, packet.to, packet.from, packet.size,
                                           cudaMemcpyHostToDevice),
        "cudaGraphExecMemcpyNodeSetParams1D");
  Check(cudaGraphLaunch(executable_, Stream()), "cudaGraphLaunch");
}

// The runtime lets a launch that is under way finish. If this fails, so does every later call.
void Graph::Discard() {
  if (executable_ != nullptr) static_cast<void>(cudaGraphExecDestroy(executable_));
  if (graph_ != nullptr) static_cast<void>(cudaGraphDestroy(graph_));
  executable_ = nullptr;
  graph_ = nullptr;
}

Graph& Graphs::For(std::string key, std::vector<const void*> operands) {
  constexpr size_t kMostGraphs = 256;
  for (const void* const& operand : operands) key.append(reinterpret_cast<const char*>(&operand), sizeof(void*));
  if (entries_.size() == kMostGraphs && !entries_.contains(key)) {
    entries_.erase(std::min_element(entries_.begin(), entries_.end(), [](const auto& a, const auto& b) {
      return a.second.last_use < b.second.last_use;
    }));
  }
  Entry& entry = entries_[key];
  if (entry.last_use == 0) {
    std::sort(operands.begin(), operands.end(), std::less());
    entry.operands = std::move(operands);
  }
  entry.last_use = ++clock_;
  return entry.graph;
}

void Graphs::Forget(std::span<const std::byte> freed) {
  std::erase_if(entries_, [&](const auto& entry) {
    const std::vector<const void*>& operands = entry.second.operands;
    const auto first = std::lower_bound(operands.begin(), operands.end(), freed.data(), std::less<const void*>());
    return first != operands.end() && std::less<const void*>()(*first, freed.data() + freed.size());
  });
}

}  // namespace doppio::cuda
