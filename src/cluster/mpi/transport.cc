// All operations are of the nonblocking kind, so that a wait can give up, and can leave its core to others.

#include "cluster/transport.h"

#include <mpi.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <thread>
#include <vector>

#include "base/error.h"

namespace doppio::cluster {
namespace {

constexpr size_t kLongestMessage = size_t{1} << 30;  // MPI counts elements in an int.

void Check(int status, const char* call) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING + 1> text{};
  int length = 0;
  MPI_Error_string(status, text.data(), &length);
  Fail("{} failed: {}", call, text.data());
}

class Mpi final : public Transport {
 public:
  Mpi() {
    int provided = 0;
    Check(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided), "MPI_Init_thread");
    if (provided < MPI_THREAD_FUNNELED)
      Fail(ErrorKind::kUnsupported, "this MPI does not allow a process to have threads");
    Check(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN), "MPI_Comm_set_errhandler");
    Check(MPI_Comm_rank(MPI_COMM_WORLD, &place_.rank), "MPI_Comm_rank");
    Check(MPI_Comm_size(MPI_COMM_WORLD, &place_.size), "MPI_Comm_size");
    MPI_Comm host = MPI_COMM_NULL;
    Check(MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host), "MPI_Comm_split_type");
    Check(MPI_Comm_rank(host, &place_.local_rank), "MPI_Comm_rank");
    Check(MPI_Comm_size(host, &place_.local_size), "MPI_Comm_size");
    Check(MPI_Comm_free(&host), "MPI_Comm_free");
  }

  Place place() const override { return place_; }
  void SetPatience(double seconds) override { patience_ = seconds; }

  void Sum(CuSums values) override {
    Begin(values, MPI_DOUBLE, awaited_);
    Wait(awaited_);
  }

  void BeginSum(CuSubVector values) override { Begin(values, MPI_FLOAT, begun_); }
  void FinishSums() override { Wait(begun_); }
  void Progress() override { IsDone(begun_); }

  void Broadcast(std::string& bytes, int32_t from) override {
    uint64_t size = bytes.size();
    Check(MPI_Ibcast(&size, 1, MPI_UINT64_T, from, MPI_COMM_WORLD, &awaited_.emplace_back()), "MPI_Ibcast");
    Wait(awaited_);
    bytes.resize(size);
    for (size_t first = 0; first < size; first += kLongestMessage) {
      const auto count = static_cast<int>(std::min(kLongestMessage, size - first));
      Check(MPI_Ibcast(&bytes[first], count, MPI_BYTE, from, MPI_COMM_WORLD, &awaited_.emplace_back()), "MPI_Ibcast");
    }
    Wait(awaited_);
  }

  void Finalize() override {
    Check(MPI_Ibarrier(MPI_COMM_WORLD, &awaited_.emplace_back()), "MPI_Ibarrier");
    Wait(awaited_);
    Check(MPI_Finalize(), "MPI_Finalize");
  }

  void Abort(int status) override { MPI_Abort(MPI_COMM_WORLD, status); }

 private:
  template <typename T>
  static void Begin(std::span<T> values, MPI_Datatype type, std::vector<MPI_Request>& requests) {
    for (size_t first = 0; first < values.size(); first += kLongestMessage) {
      const auto count = static_cast<int>(std::min(kLongestMessage, values.size() - first));
      Check(
          MPI_Iallreduce(MPI_IN_PLACE, &values[first], count, type, MPI_SUM, MPI_COMM_WORLD, &requests.emplace_back()),
          "MPI_Iallreduce");
    }
  }

  static bool IsDone(std::vector<MPI_Request>& requests) {
    if (requests.empty()) return true;
    int done = 0;
    Check(MPI_Testall(static_cast<int>(requests.size()), requests.data(), &done, MPI_STATUSES_IGNORE), "MPI_Testall");
    if (done != 0) requests.clear();
    return done != 0;
  }

  void Wait(std::vector<MPI_Request>& requests) const {
    constexpr double kSecondsAwake = 0.5;
    const auto start = std::chrono::steady_clock::now();
    while (!IsDone(requests)) {
      const double waited = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
      if (patience_ > 0 && waited > patience_) {
        Fail("another rank has not answered for {:g} s, the limit of `distributed_timeout`", patience_);
      }
      waited < kSecondsAwake ? std::this_thread::yield() : std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
  }

  Place place_;
  double patience_ = 0;
  std::vector<MPI_Request> awaited_;
  std::vector<MPI_Request> begun_;
};

}  // namespace
}  // namespace doppio::cluster

doppio::cluster::Transport* DoppioOpenMpi() { return new doppio::cluster::Mpi(); }
