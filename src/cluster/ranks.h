// The processes of one job, which mpirun or srun has started. Every rank makes the same calls in the same order, from
// its main thread.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/function-ref.h"
#include "cluster/transport.h"

namespace doppio::cluster {

class Ranks final : public cudamatrix::RankSums {
 public:
  // A job of this process alone, where sums and broadcasts leave their arguments as they are.
  Ranks() = default;

  // Loads MPI, and joins the other processes.
  explicit Ranks(double patience_seconds);

  // How many ranks a launcher says that it has started, whether or not they have joined.
  static int32_t NumLaunched();

  int32_t rank() const { return place_.rank; }
  int32_t size() const { return place_.size; }
  int32_t local_rank() const { return place_.local_rank; }
  int32_t local_size() const { return place_.local_size; }
  bool leads() const { return rank() == 0; }

  // Of device memory.
  void Sum(CuSums values) override;
  void BeginSum(CuSubVector values) override;
  void FinishSums() override;
  void Progress() override;

  void SumOnHost(std::span<double> values);
  double SumOnHost(double value) override;
  void Broadcast(std::string& bytes, int32_t from = 0);

  // Gives every rank the bytes of each, one rank at a time and in order.
  void Exchange(std::string own, FunctionRef<void(int32_t rank, const std::string& bytes)> receive);

  // It is an Error, which begins with `what`, if any rank has other text than the first.
  void Agree(std::string_view what, std::string_view text);

  // Only the first rank runs the work, and the others wait for its result, however long that takes.
  std::string Lead(FunctionRef<std::string()> work);

  // The size of all that this rank has put into sums.
  int64_t bytes_summed() const { return bytes_summed_; }

  // At the end of the process, one or the other. Abort logs the error, and ends the other ranks too.
  void Leave();
  void Abort(const Error& error);

 private:
  cudamatrix::Collectives& OnDevice();

  Transport* transport_ = nullptr;
  std::unique_ptr<cudamatrix::Collectives> on_gpu_;
  bool devices_agree_ = false;
  Transport::Place place_;
  double patience_ = 0;
  int64_t bytes_summed_ = 0;
};

// The current context's.
Ranks& CurrentRanks();

}  // namespace doppio::cluster
