// Stand-ins for NCCL, which sum across processes through files. A rank's values are read when its stream reaches the
// call, which is at once, and the sum is written as late as the streams allow. So a wait that is missing on either side
// gives a wrong result.

#if __has_include(<nccl.h>)

#include <fmt/core.h>
#include <nccl.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "emulator/emulator.h"

struct ncclComm {  // NOLINT(readability-identifier-naming)
  std::string prefix;
  int rank;
  int size;
  int64_t calls = 0;

  std::string PathOf(int64_t call, int from, int to) const {
    return fmt::format("{}-{}-{}-{}", prefix, call, from, to);
  }

  // Returns the number of the call.
  int64_t SendToAll(const std::string& bytes) {
    for (int to = 0; to < size; ++to) {
      const std::string path = PathOf(calls, rank, to);
      std::ofstream(path + "-new", std::ios::binary) << bytes;
      std::filesystem::rename(path + "-new", path);
    }
    return calls++;
  }

  std::string Receive(int64_t call, int from) const {
    const std::string path = PathOf(call, from, rank);
    for (int waited = 0; !std::filesystem::exists(path); ++waited) {
      if (waited == 300'000) doppio::emulator::Fault("a rank never made its call to NCCL");
      usleep(1000);
    }
    std::ifstream file(path, std::ios::binary);
    std::string bytes(std::istreambuf_iterator<char>(file), {});
    std::filesystem::remove(path);
    return bytes;
  }
};

namespace em = doppio::emulator;

namespace {

// A message is the values, and then their type.
template <typename T>
void WriteSum(const ncclComm& communicator, int64_t call, ncclDataType_t type, size_t count, void* result) {
  std::vector<T> sum(count);
  std::vector<T> part(count);
  for (int from = 0; from < communicator.size; ++from) {
    const std::string bytes = communicator.Receive(call, from);
    if (bytes.size() != count * sizeof(T) + 1 || bytes.back() != type)
      em::Fault("ranks disagree on a sum's size or type");
    std::memcpy(part.data(), bytes.data(), count * sizeof(T));
    for (size_t i = 0; i < count; ++i) sum[i] += part[i];
  }
  std::memcpy(result, sum.data(), count * sizeof(T));
}

}  // namespace

ncclResult_t ncclGetUniqueId(ncclUniqueId* id) {
  std::snprintf(id->internal, sizeof(id->internal), "doppio-nccl-%d-%u", getpid(), std::random_device()());
  return ncclSuccess;
}

ncclResult_t ncclCommInitRank(ncclComm_t* communicator, int size, ncclUniqueId id, int rank) {
  if (rank < 0 || rank >= size || id.internal[0] == '\0') return ncclInvalidArgument;
  *communicator = new ncclComm{std::filesystem::temp_directory_path() / static_cast<char*>(id.internal), rank, size};
  const int64_t call = (*communicator)->SendToAll(std::to_string(em::CurrentCard()));
  std::set<std::string> cards;
  for (int from = 0; from < size; ++from) cards.insert((*communicator)->Receive(call, from));
  return std::ssize(cards) == size ? ncclSuccess : ncclInvalidUsage;
}

ncclResult_t ncclAllReduce(const void* from, void* to, size_t count, ncclDataType_t type, ncclRedOp_t operation,
                           ncclComm_t communicator, cudaStream_t stream) {
  const size_t size = count * (type == ncclDouble ? sizeof(double) : sizeof(float));
  if ((type != ncclFloat && type != ncclDouble) || operation != ncclSum || !em::IsDeviceRange(from, size) ||
      !em::IsDeviceRange(to, size)) {
    return ncclInvalidArgument;
  }
  std::string bytes;
  em::Enqueue(stream, [&] { bytes.assign(static_cast<const char*>(from), size); });
  em::RunQueued(stream);
  const int64_t call = communicator->SendToAll(bytes + static_cast<char>(type));
  em::Enqueue(stream,
              [=] { (type == ncclDouble ? WriteSum<double> : WriteSum<float>)(*communicator, call, type, count, to); });
  return ncclSuccess;
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t /*communicator*/, ncclResult_t* status) { return *status = ncclSuccess; }

const char* ncclGetErrorString(ncclResult_t /*status*/) { return "invalid argument"; }

ncclResult_t ncclCommDestroy(ncclComm_t communicator) {
  delete communicator;
  return ncclSuccess;
}

#endif
