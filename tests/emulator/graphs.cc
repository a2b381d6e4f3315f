// Stand-ins for the runtime's graphs. Capture makes a chain of nodes, with their arguments as they were then.

#include <algorithm>
#include <cstring>
#include <deque>
#include <string>
#include <utility>
#include <vector>

#include "emulator/emulator.h"

// NOLINTBEGIN(readability-identifier-naming)
struct CUgraphNode_st {
  std::function<void()> work;
  float milliseconds = 0;
  bool is_copy = false;
};

struct CUgraph_st {
  std::deque<CUgraphNode_st> nodes;
};

struct CUgraphExec_st {
  cudaGraph_t source;
  std::vector<CUgraphNode_st> nodes;
};
// NOLINTEND(readability-identifier-naming)

namespace doppio::emulator {
namespace {

cudaStream_t captured_stream = nullptr;
cudaGraph_t captured_graph = nullptr;

CUgraphNode_st CopyNode(void* to, const void* from, size_t size, cudaMemcpyKind kind) {
  const auto fits = [&](const void* data, bool on_host) {
    return on_host ? IsPinned(data, size) : IsDeviceRange(data, size);
  };
  if (size == 0 || !fits(from, kind == cudaMemcpyHostToDevice) || !fits(to, kind == cudaMemcpyDeviceToHost))
    Fault("a graph copies memory that is neither the card's nor pinned, and may be gone at a replay");
  return {[=] { std::memcpy(to, from, size); }, 0, true};
}

}  // namespace

bool IsCapturing() { return captured_stream != nullptr; }

void RefuseInCapture(std::string_view what) {
  if (IsCapturing()) Fault(std::string(what) + " came while a stream was captured");
}

bool Capture(cudaStream_t stream, std::function<void()>& work, float milliseconds) {
  if (stream != captured_stream) return false;
  captured_graph->nodes.push_back({std::move(work), milliseconds});
  return true;
}

bool CaptureCopy(cudaStream_t stream, void* to, const void* from, size_t size, cudaMemcpyKind kind) {
  if (stream != captured_stream) return false;
  captured_graph->nodes.push_back(CopyNode(to, from, size, kind));
  return true;
}

}  // namespace doppio::emulator

namespace em = doppio::emulator;

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
  if (stream == nullptr || em::IsCapturing()) return cudaErrorIllegalState;
  em::captured_stream = stream;
  em::captured_graph = new CUgraph_st;
  return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  if (stream != em::captured_stream) return cudaErrorIllegalState;
  em::captured_stream = nullptr;
  *graph = std::exchange(em::captured_graph, nullptr);
  return cudaSuccess;
}

cudaError_t cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t* roots, size_t* count) {
  *count = std::min({*count, graph->nodes.size(), size_t{1}});
  if (*count > 0) *roots = &graph->nodes.front();
  return cudaSuccess;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long /*flags*/) {
  if (!em::TheControls().instantiates_graphs) return cudaErrorNotSupported;
  *executable = new CUgraphExec_st{graph, {graph->nodes.begin(), graph->nodes.end()}};
  return cudaSuccess;
}

cudaError_t cudaGraphExecMemcpyNodeSetParams1D(cudaGraphExec_t executable, cudaGraphNode_t node, void* to,
                                               const void* from, size_t size, cudaMemcpyKind kind) {
  for (size_t i = 0; i < executable->nodes.size(); ++i) {
    if (&executable->source->nodes[i] != node || !node->is_copy) continue;
    executable->nodes[i] = em::CopyNode(to, from, size, kind);
    return cudaSuccess;
  }
  return cudaErrorInvalidValue;
}

// Later changes to the graph, and its destruction, do not reach a launch that is in the stream.
cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  float milliseconds = 0;
  for (const CUgraphNode_st& node : executable->nodes) milliseconds += node.milliseconds;
  const auto run = [nodes = executable->nodes] {
    for (const CUgraphNode_st& node : nodes) node.work();
  };
  em::Enqueue(stream, run, milliseconds);
  return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  delete executable;
  return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  delete graph;
  return cudaSuccess;
}
