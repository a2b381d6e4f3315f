// All that a batch of work needs from the host crosses the bus in one copy: uploaded bytes, the bodies of jobs, and a
// list of jobs for each launch. The lists run backward from a fixed address on the card, and the rest forward.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <deque>
#include <vector>

#include "base/pinned.h"
#include "cudamatrix/cuda/runtime.h"

namespace doppio::cuda {

struct Transfer {
  void* to;
  const void* from;
  size_t size;
};

// Packets are written in a ring of pinned memory, so the host runs ahead of the card.
class Packets : Pinned {
 public:
  static constexpr size_t kMostLists = size_t{1} << 15;
  static constexpr size_t kListBytes = kMostLists * sizeof(JobList);
  static constexpr size_t kDataBytes = size_t{16} << 20;
  static constexpr size_t kDeviceBytes = kListBytes + kDataBytes;
  static constexpr size_t kAlignment = 16;

  struct Place {
    std::byte* host;
    const std::byte* device;
  };

  explicit Packets(std::byte* device);

  size_t Room() const { return kDataBytes - used_; }
  Place Take(size_t size);
  Place List(size_t index) const;

  // Ends the packet. Once the copy is in the stream, call Sent.
  Transfer Close(size_t lists);
  void Sent();

 private:
  struct InFlight {
    size_t begin;
    size_t end;
    cudaEvent_t done;
  };

  void WaitForRoom();

  std::byte* device_origin_;
  std::byte* ring_;
  size_t origin_ = kListBytes;  // Of the open packet, in the ring.
  size_t used_ = 0;
  InFlight closed_{};
  std::deque<InFlight> in_flight_;
  std::vector<cudaEvent_t> spare_events_;
};

}  // namespace doppio::cuda
