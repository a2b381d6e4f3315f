#include "cluster/ranks.h"

#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <thread>

#include "base/log.h"
#include "base/module.h"
#include "cudamatrix/device/gpu.h"

namespace doppio::cluster {

Ranks& CurrentRanks() {
  static Ranks alone;
  Ranks* const joined = CurrentContext().ranks;
  return joined != nullptr ? *joined : alone;
}

int32_t Ranks::NumLaunched() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const char* value = std::getenv(name)) return static_cast<int32_t>(std::strtol(value, nullptr, 10));
  }
  return 1;
}

Ranks::Ranks(double patience_seconds) : patience_(patience_seconds) {
  const auto is_set = [](const char* name) { return std::getenv(name) != nullptr; };
  if (is_set("SLURM_STEP_NUM_TASKS") && !is_set("PMIX_RANK") && !is_set("PMI_RANK"))
    Fail("--distributed needs srun --mpi=pmix --kill-on-bad-exit");
  const Module module("libdoppio-mpi.so", "DoppioOpenMpi", true);
  if (!module)
    Fail(ErrorKind::kBadSetting, "`distributed` needs Open MPI, both when Doppio is built and here: {}",
         module.failure());
  transport_ = module.Entry<decltype(DoppioOpenMpi)>()();
  place_ = transport_->place();
  transport_->SetPatience(patience_);
  if (size() == 1 && NumLaunched() > 1)
    Fail("{} processes were started, but by the launcher of another MPI", NumLaunched());
}

cudamatrix::Collectives& Ranks::OnDevice() {
  if (!devices_agree_) Agree("the ranks are on different devices", ActiveGpu() != nullptr ? "a GPU" : "no GPU");
  devices_agree_ = true;
  if (ActiveGpu() == nullptr) return *transport_;
  if (on_gpu_ == nullptr) {
    on_gpu_ = ActiveGpu()->Connect(rank(), size(), [&](std::span<std::byte> id) {
      std::string bytes(reinterpret_cast<const char*>(id.data()), id.size());
      Broadcast(bytes);
      std::memcpy(id.data(), bytes.data(), id.size());
    });
  }
  return *on_gpu_;
}

void Ranks::Sum(CuSums values) {
  if (size() == 1) return;
  bytes_summed_ += static_cast<int64_t>(values.size_bytes());
  OnDevice().Sum(values);
}

void Ranks::BeginSum(CuSubVector values) {
  if (size() == 1) return;
  bytes_summed_ += static_cast<int64_t>(values.size_bytes());
  OnDevice().BeginSum(values);
}

void Ranks::FinishSums() {
  if (size() > 1) OnDevice().FinishSums();
}

void Ranks::Progress() {
  // Each rank calls this when it likes, so it must not be the one to connect.
  if (devices_agree_) OnDevice().Progress();
}

void Ranks::SumOnHost(std::span<double> values) {
  if (size() == 1) return;
  bytes_summed_ += static_cast<int64_t>(values.size_bytes());
  transport_->Sum(values);
}

double Ranks::SumOnHost(double value) {
  SumOnHost({&value, 1});
  return value;
}

void Ranks::Broadcast(std::string& bytes, int32_t from) {
  if (size() > 1) transport_->Broadcast(bytes, from);
}

void Ranks::Exchange(std::string own, FunctionRef<void(int32_t, const std::string&)> receive) {
  for (int32_t from = 0; from < size(); ++from) {
    std::string theirs;
    std::string& bytes = from == rank() ? own : theirs;
    Broadcast(bytes, from);
    receive(from, bytes);
  }
}

void Ranks::Agree(std::string_view what, std::string_view text) {
  std::string first(text);
  Broadcast(first);
  if (first != text) Fail("{}: this rank has {}, but rank 0 has {}", what, text, first);
}

std::string Ranks::Lead(FunctionRef<std::string()> work) {
  std::string result = leads() ? work() : std::string();
  if (size() == 1) return result;
  transport_->SetPatience(0);
  Broadcast(result);
  transport_->SetPatience(patience_);
  return result;
}

void Ranks::Leave() {
  if (transport_ == nullptr) return;
  on_gpu_.reset();
  transport_->SetPatience(0);  // The first rank may still be writing.
  transport_->Finalize();
  transport_ = nullptr;
  place_ = {};
}

void Ranks::Abort(const Error& error) {
  if (size() == 1) {
    LogError(error);
  } else {
    // Most faults are met by all ranks at once. Then the first ends the others before they can repeat its message.
    if (!leads()) std::this_thread::sleep_for(std::chrono::seconds(1));
    std::array<char, 256> host{};
    gethostname(host.data(), host.size() - 1);
    LogError(Error(fmt::format("rank {} of {}, on {}: {}", rank(), size(), host.data(), error.what()), error.kind()));
  }
  if (transport_ != nullptr) transport_->Abort(error.exit_status());
}

}  // namespace doppio::cluster
