// Sums over ranks by NCCL, which is loaded only when ranks connect. They run on a stream of their own, beside the
// kernels, and events order the two; the host never waits.

#include "cudamatrix/cuda/nccl-sums.h"

#include "base/error.h"
#include "base/pinned.h"

#if __has_include(<nccl.h>)

#include <nccl.h>

#include <span>

#include "cudamatrix/cuda/libraries.h"
#include "cudamatrix/cuda/resources.h"

namespace doppio::cuda {
namespace {

template <typename Function>
Function* Find(const char* name) {
  static const NvidiaLibrary library({"NCCL", {"libnccl.so"}, {NCCL_MAJOR}, "DOPPIO_NCCL_LIBRARY"});
  if (!library) Fail(ErrorKind::kDevice, "ranks with GPUs need NCCL: {}", library.failure());
  return reinterpret_cast<Function*>(library.Find(name));
}

class NcclSums final : public cudamatrix::Collectives, Pinned {
 public:
  NcclSums(cudamatrix::Gpu& gpu, int32_t rank, int32_t size, cudamatrix::Gpu::Broadcast from_rank_0) : gpu_(gpu) {
    ncclUniqueId id{};
    if (rank == 0) CheckNccl(Find<decltype(ncclGetUniqueId)>("ncclGetUniqueId")(&id), "ncclGetUniqueId");
    from_rank_0(std::as_writable_bytes(std::span(&id, 1)));
    const ncclResult_t status = Find<decltype(ncclCommInitRank)>("ncclCommInitRank")(&communicator_, size, id, rank);
    if (status == ncclInvalidUsage) Fail("NCCL refuses these ranks; each needs a GPU of its own");
    CheckNccl(status, "ncclCommInitRank");
  }

  // A destructor cannot report a failure, and the sums that anything depends on have been checked.
  ~NcclSums() override {
    if (cudaStreamSynchronize(stream_) == cudaSuccess) static_cast<void>(destroy_(communicator_));
  }

  void Sum(CuSums values) override {
    Begin(values.data(), values.size(), ncclDouble);
    FinishSums();
  }

  void BeginSum(CuSubVector values) override { Begin(values.data(), values.size(), ncclFloat); }

  void FinishSums() override {
    const cudamatrix::Turn turn(gpu_);
    Order(stream_, Stream());
    ncclResult_t status = ncclSuccess;
    CheckNccl(async_error_(communicator_, &status), "ncclCommGetAsyncError");
    CheckNccl(status, "an earlier ncclAllReduce");
  }

 private:
  void Begin(void* data, size_t count, ncclDataType_t type) {
    if (count == 0) return;
    const cudamatrix::Turn turn(gpu_);
    Order(Stream(), stream_);
    CheckNccl(all_reduce_(data, data, count, type, ncclSum, communicator_, stream_), "ncclAllReduce");
  }

  // What `later` is given from now on runs after what `earlier` has been given so far.
  void Order(cudaStream_t earlier, cudaStream_t later) {
    SubmitQueued();
    Check(cudaEventRecord(event_, earlier), "cudaEventRecord");
    Check(cudaStreamWaitEvent(later, event_, 0), "cudaStreamWaitEvent");
  }

  void CheckNccl(ncclResult_t status, const char* call) const {
    if (status != ncclSuccess) FailIn(call, error_string_(status));
  }

  cudamatrix::Gpu& gpu_;
  decltype(&ncclAllReduce) all_reduce_ = Find<decltype(ncclAllReduce)>("ncclAllReduce");
  decltype(&ncclCommGetAsyncError) async_error_ = Find<decltype(ncclCommGetAsyncError)>("ncclCommGetAsyncError");
  decltype(&ncclGetErrorString) error_string_ = Find<decltype(ncclGetErrorString)>("ncclGetErrorString");
  decltype(&ncclCommDestroy) destroy_ = Find<decltype(ncclCommDestroy)>("ncclCommDestroy");
  cudaStream_t stream_ = NewStream();
  cudaEvent_t event_ = NewEvent();
  ncclComm_t communicator_ = nullptr;
};

}  // namespace

std::unique_ptr<cudamatrix::Collectives> ConnectByNccl(cudamatrix::Gpu& gpu, int32_t rank, int32_t size,
                                                       cudamatrix::Gpu::Broadcast from_rank_0) {
  const cudamatrix::Turn turn(gpu);
  return std::make_unique<NcclSums>(gpu, rank, size, from_rank_0);
}

}  // namespace doppio::cuda

#else

std::unique_ptr<doppio::cudamatrix::Collectives> doppio::cuda::ConnectByNccl(cudamatrix::Gpu&, int32_t, int32_t,
                                                                             cudamatrix::Gpu::Broadcast) {
  Fail("ranks with GPUs need NCCL, and Doppio was built without its header");
}

#endif
