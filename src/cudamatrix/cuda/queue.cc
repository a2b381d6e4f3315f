#include "cudamatrix/cuda/queue.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

#include "base/error.h"
#include "base/log.h"
#include "cudamatrix/device/strands.h"

namespace doppio::cuda {
namespace {

constexpr uint32_t kLargestGrid = 2048;                         // It fills the largest card about twice.
constexpr size_t kMostCommands = Packets::kMostLists / 2 - 64;  // A graph may have about twice its batches' nodes.
constexpr size_t kLargestBody = 4096;

}  // namespace

// Each job will need a place in a list too.
void Queue::MakeRoom(size_t bytes, size_t commands) {
  const size_t queued = batch_.jobs.size() + batch_.calls.size() + commands;
  if (queued > kMostCommands || bytes + (queued + 1) * (sizeof(Job) + Packets::kAlignment) > packets_.Room())
    Submit(nullptr);
}

std::vector<Queue::Command>& Queue::CurrentList() {
  const int32_t strand = cudamatrix::CurrentStrand();
  if (strand >= std::ssize(strands_)) strands_.resize(strand + 1);
  return strand < 0 ? batch_.commands : strands_[strand];
}

bool Queue::CanShare(const Command& launch, Footprint footprint) const {
  constexpr int32_t kMostCompared = 16;
  const auto meet = [](std::span<const std::byte> a, std::span<const std::byte> b) {
    return std::less()(a.data(), b.data() + b.size()) && std::less()(b.data(), a.data() + a.size());
  };
  int32_t compared = 0;
  for (int32_t i = launch.first; i >= 0; i = batch_.jobs[i].next) {
    const Footprint& other = batch_.jobs[i].footprint;
    if (footprint.writes.empty() || other.writes.empty() || ++compared > kMostCompared) return false;
    if (meet(footprint.writes, other.writes) || meet(footprint.writes, other.reads) ||
        meet(footprint.reads, other.writes))
      return false;
  }
  return true;
}

void Queue::Add(const char* name, EntryPoint kernel, std::span<const std::byte> body, uint32_t blocks,
                Footprint footprint) {
  MakeRoom(body.size(), 1);
  const Packets::Place place = packets_.Take(body.size());
  std::memcpy(place.host, body.data(), body.size());
  const auto job = static_cast<int32_t>(batch_.jobs.size());
  batch_.jobs.push_back({place.device, blocks, footprint});
  std::vector<Command>& list = CurrentList();
  if (!list.empty() && list.back().kernel.function == kernel.function && CanShare(list.back(), footprint)) {
    batch_.jobs[std::exchange(list.back().last, job)].next = job;
  } else {
    list.push_back({name, kernel, job, job});
  }
}

void Queue::Add(const char* name, LibraryCall call) {
  MakeRoom(0, 1);
  batch_.calls.push_back(std::move(call));
  CurrentList().push_back({name, {}, static_cast<int32_t>(batch_.calls.size()) - 1});
}

const std::byte* Queue::Carry(std::span<const std::byte> bytes) {
  MakeRoom(bytes.size() + kLargestBody, 1);
  const Packets::Place place = packets_.Take(bytes.size());
  std::memcpy(place.host, bytes.data(), bytes.size());
  return place.device;
}

// Finds a short order of kernels that holds every strand's, and takes all strands through that together.
void Queue::JoinStrands() {
  std::vector<std::span<const Command>> rests;
  std::vector<Node> order;
  std::vector<Node> own;
  for (const std::vector<Command>& strand : strands_) {
    if (strand.empty()) continue;
    rests.emplace_back(strand);
    own.clear();
    for (const Command& command : strand) {
      if (command.kernel.function != nullptr) own.push_back({command.kernel});
    }
    if (PlacesOf(own, order).size() < own.size()) order = Union(order, own);
  }
  const auto take_calls = [&] {
    for (std::span<const Command>& rest : rests) {
      for (; !rest.empty() && rest[0].kernel.function == nullptr; rest = rest.subspan(1))
        batch_.commands.push_back(rest[0]);
    }
  };
  take_calls();
  for (const Node& node : order) {
    const size_t launch = batch_.commands.size();
    for (std::span<const Command>& rest : rests) {
      if (rest.empty() || rest[0].kernel.function != node.kernel.function) continue;
      if (batch_.commands.size() == launch) {
        batch_.commands.push_back(rest[0]);
      } else {
        batch_.jobs[std::exchange(batch_.commands.back().last, rest[0].last)].next = rest[0].first;
      }
      rest = rest.subspan(1);
    }
    take_calls();
  }
  for (std::vector<Command>& strand : strands_) strand.clear();
}

JobList Queue::WriteJobs(const Batch& batch, const Command& command) {
  static_assert(sizeof(Job) % Packets::kAlignment == 0, "The jobs of a list must lie side by side");
  JobList list{};
  for (int32_t i = command.kernel.function != nullptr ? command.first : -1; i >= 0; i = batch.jobs[i].next) {
    const Job job{batch.jobs[i].body, list.blocks, list.blocks + batch.jobs[i].blocks};
    const Packets::Place place = packets_.Take(sizeof job);
    std::memcpy(place.host, &job, sizeof job);
    list = {list.count == 0 ? reinterpret_cast<const Job*>(place.device) : list.jobs, list.count + 1, job.end_block};
  }
  return list;
}

void Queue::Issue(const Batch& batch, Transfer packet, std::span<const Node> nodes, std::span<const size_t> places) {
  Check(cudaMemcpyAsync(packet.to, packet.from, packet.size, cudaMemcpyHostToDevice, Stream()), "cudaMemcpyAsync");
  for (size_t i = 0, next = 0; i < nodes.size(); ++i) {
    const Command* command = next < places.size() && places[next] == i ? &batch.commands[next++] : nullptr;
    issuing_ = command != nullptr ? command->name : nullptr;
    const auto [function, threads, shared_bytes] = nodes[i].kernel;
    const void* list = packets_.List(i).device;
    void* argument = &list;
    if (function != nullptr) {
      Check(cudaLaunchKernel(function, nodes[i].grid, threads, &argument, shared_bytes, Stream()), "cudaLaunchKernel");
    } else if (command != nullptr) {
      batch.calls[command->first].issue();
    }
  }
  issuing_ = nullptr;
}

// A batch first runs without a graph, since most never recur, and since the libraries prepare themselves then.
void Queue::Send(const Batch& batch, const char* phase) {
  packets_.Take(Packets::kAlignment);  // A batch of library calls has not opened its packet yet.
  std::vector<JobList> lists;
  std::vector<Node> own_nodes;
  std::vector<const void*> operands;
  std::string key = phase != nullptr ? phase : "";
  for (const Command& command : batch.commands) {
    lists.push_back(WriteJobs(batch, command));
    own_nodes.push_back({command.kernel, std::min(lists.back().blocks, kLargestGrid)});
    if (phase == nullptr || command.kernel.function != nullptr) continue;
    const LibraryCall& call = batch.calls[command.first];
    key += call.key;
    operands.insert(operands.end(), call.operands.begin(), call.operands.end());
  }
  for (size_t i = 0; Verbosity() >= 4 && i < lists.size(); ++i) {
    VLog(4, "Batch '{}': {} for {}", phase != nullptr ? phase : "",
         lists[i].count > 0 ? fmt::format("{} jobs", lists[i].count) : "a library call",
         batch.commands[i].name != nullptr ? batch.commands[i].name : "a copy");
  }
  Graph* const graph = phase != nullptr ? &graphs_.For(std::move(key), std::move(operands)) : nullptr;
  std::vector<size_t> places(own_nodes.size());
  std::iota(places.begin(), places.end(), 0);
  if (graph != nullptr) places = graph->Fit(own_nodes);
  const std::span<const Node> nodes = graph != nullptr ? graph->nodes() : own_nodes;

  for (size_t i = 0; i < nodes.size(); ++i) std::memset(packets_.List(i).host, 0, sizeof(JobList));
  for (size_t i = 0; i < lists.size(); ++i) std::memcpy(packets_.List(places[i]).host, &lists[i], sizeof(JobList));
  const Transfer packet = packets_.Close(nodes.size());
  const auto issue = [&] { Issue(batch, packet, nodes, places); };
  bool replayed = false;
  try {
    if (graph != nullptr && graph->uses() > 1) {
      if (!graph->captured()) graph->Capture(issue);
      graph->Launch(packet);
      replayed = true;
    }
  } catch (const Error& error) {
    Warn("Going on without CUDA graphs, since {}", error.what());
    use_graphs_ = false;
  }
  if (!replayed) issue();
  packets_.Sent();
  Counts().kernels += std::ssize(nodes);
  Counts().submissions += replayed ? 1 : 1 + std::ssize(nodes);
}

void Queue::Submit(const char* phase) {
  Check(cudaSetDevice(card_), "cudaSetDevice");
  JoinStrands();
  if (failure_) std::rethrow_exception(failure_);
  if (batch_.commands.empty()) return;
  try {
    Send(std::exchange(batch_, {}), use_graphs_ ? phase : nullptr);
  } catch (...) {
    issuing_ = nullptr;
    failure_ = std::current_exception();
    throw;
  }
}

void Queue::UseGraphs(bool use) {
  use_graphs_ = use;
  graphs_.Clear();
}

}  // namespace doppio::cuda
