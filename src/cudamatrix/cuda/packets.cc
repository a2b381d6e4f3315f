#include "cudamatrix/cuda/packets.h"

#include <algorithm>

#include "base/integer-math.h"
#include "cudamatrix/cuda/resources.h"

namespace doppio::cuda {
namespace {

constexpr size_t kRingBytes = 3 * Packets::kDeviceBytes;

}  // namespace

Packets::Packets(std::byte* device) : device_origin_(device + kListBytes), ring_(NewPinned(kRingBytes)) {}

void Packets::WaitForRoom() {
  const auto last = std::find_if(in_flight_.rbegin(), in_flight_.rend(), [&](const InFlight& packet) {
    return packet.begin < origin_ + kDataBytes && origin_ - kListBytes < packet.end;
  });
  if (last == in_flight_.rend()) return;
  cudaError_t status = cudaEventQuery(last->done);
  if (status == cudaErrorNotReady) {
    ++Counts().waits;
    status = cudaEventSynchronize(last->done);
  }
  Check(status, "cudaEventSynchronize");
  for (auto count = in_flight_.rend() - last; count > 0; --count, in_flight_.pop_front())
    spare_events_.push_back(in_flight_.front().done);
}

Packets::Place Packets::Take(size_t size) {
  if (used_ == 0) WaitForRoom();
  const Place place{ring_ + origin_ + used_, device_origin_ + used_};
  used_ += RoundUp(size, kAlignment);
  return place;
}

Packets::Place Packets::List(size_t index) const {
  const size_t back = (index + 1) * sizeof(JobList);
  return {ring_ + origin_ - back, device_origin_ - back};
}

Transfer Packets::Close(size_t lists) {
  const size_t back = lists * sizeof(JobList);
  const Transfer transfer{device_origin_ - back, ring_ + origin_ - back, back + used_};
  closed_ = {origin_ - back, origin_ + used_};
  origin_ += used_ + kListBytes;
  if (origin_ + kDataBytes > kRingBytes) origin_ = kListBytes;
  used_ = 0;
  return transfer;
}

void Packets::Sent() {
  if (spare_events_.empty()) spare_events_.push_back(NewEvent());
  closed_.done = spare_events_.back();
  Check(cudaEventRecord(closed_.done, Stream()), "cudaEventRecord");
  spare_events_.pop_back();
  in_flight_.push_back(closed_);
}

}  // namespace doppio::cuda
