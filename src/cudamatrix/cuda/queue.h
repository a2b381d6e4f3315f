// The work that the host has asked for, until it goes to the card as one batch.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <exception>
#include <functional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "base/pinned.h"
#include "cudamatrix/cuda/graphs.h"
#include "cudamatrix/cuda/packets.h"

namespace doppio::cuda {

// A call that puts a library's work in the stream, and does nothing else. Calls with the same key and operands must
// do the same.
struct LibraryCall {
  std::string key;
  std::array<const void*, 5> operands;
  std::function<void()> issue;
};

template <typename... Parts>
std::string KeyOf(Parts... parts) {
  static_assert((... && std::is_scalar_v<Parts>), "Padding would spoil the key");
  std::string key((... + sizeof(Parts)), '\0');  // NOLINT(bugprone-sizeof-expression)
  char* next = key.data();
  ((std::memcpy(next, &parts, sizeof(Parts)), next += sizeof(Parts)), ...);  // NOLINT(bugprone-sizeof-expression)
  return key;
}

// To the open card's queue.
void QueueCall(LibraryCall call);

class Queue : Pinned {
 public:
  static constexpr size_t kLongestRun = Packets::kDataBytes / 2;

  // `packet` has Packets::kDeviceBytes on the card.
  Queue(int32_t card, std::byte* packet) : card_(card), packets_(packet) {}

  // These go to the current strand. The name is for messages.
  void Add(const char* name, EntryPoint kernel, std::span<const std::byte> body, uint32_t blocks, Footprint footprint);
  void Add(const char* name, LibraryCall call);

  // Where the very next job finds a copy of these bytes, which are at most kLongestRun.
  const std::byte* Carry(std::span<const std::byte> bytes);

  void JoinStrands();

  // With a phase, the batch may be or become a graph. A batch that fails has lost work, perhaps of other threads, so
  // every later call repeats its Error.
  void Submit(const char* phase);

  void UseGraphs(bool use);
  void ForgetGraphsOf(std::span<const std::byte> freed) { graphs_.Forget(freed); }

  // Of the command that is going to the card, or null.
  const char* issuing() const { return issuing_; }

 private:
  struct QueuedJob {
    const void* body;
    uint32_t blocks;
    Footprint footprint;
    int32_t next = -1;  // In the same launch.
  };
  struct Command {
    const char* name;
    EntryPoint kernel;  // None for a library call.
    int32_t first;      // Job, or the call.
    int32_t last;
  };
  struct Batch {
    std::vector<Command> commands;
    std::vector<QueuedJob> jobs;
    std::vector<LibraryCall> calls;
  };

  void MakeRoom(size_t bytes, size_t commands);
  std::vector<Command>& CurrentList();
  bool CanShare(const Command& launch, Footprint footprint) const;
  JobList WriteJobs(const Batch& batch, const Command& command);
  void Send(const Batch& batch, const char* phase);
  void Issue(const Batch& batch, Transfer packet, std::span<const Node> nodes, std::span<const size_t> places);

  int32_t card_;
  Packets packets_;
  Batch batch_;
  std::vector<std::vector<Command>> strands_;
  bool use_graphs_ = true;
  Graphs graphs_;
  const char* issuing_ = nullptr;
  std::exception_ptr failure_;
};

}  // namespace doppio::cuda
