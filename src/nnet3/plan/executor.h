// Runs plans. It caches them by shape, and all share one workspace, so a shape that has been seen allocates no device
// memory.
//
//   executor.Prepare(request, sequences);
//   fill executor.Input(...);  executor.Forward(pass);  read executor.Output(...);
//   fill executor.OutputDeriv(...);  executor.Backward(pass);
//
// The passes overwrite their inputs, and each step ends the life of the views of the one before.
#pragma once

#include <any>
#include <list>
#include <span>
#include <vector>

#include "cudamatrix/device/strands.h"
#include "cudamatrix/epilogue.h"
#include "nnet3/component/updatable-component.h"
#include "nnet3/plan/frozen-nnet.h"
#include "nnet3/plan/padding.h"
#include "nnet3/plan/plan.h"

namespace doppio::nnet3 {

struct Pass {
  RandomStream random;
  Coins coins;

  // In training, the executor's own network, so that statistics and self-repair can act. Otherwise it stays unchanged.
  Nnet* learner = nullptr;
  bool store_stats = false;
  bool update_running_stats = false;

  std::span<Gradient> gradients;  // One per component, if the request asks for the gradient.
  Shard shard;                    // If it is split, the backward pass begins the sums of the gradients over all ranks.
  bool check_finite = false;      // Slow: fails at the first node whose values are NaN, infinite or huge.
};

class Executor {
 public:
  // The network's parameters may change between passes; its structure may not.
  explicit Executor(const Nnet& nnet) : nnet_(nnet), own_packed_(nnet.NumComponents()) {}
  explicit Executor(const FrozenNnet& frozen) : nnet_(frozen.nnet()), frozen_(&frozen) {}

  // `ends` has one entry per sequence if the request has unequal lengths.
  void Prepare(const Request& request, int32_t sequences, std::span<const SequenceEnd> ends = {});

  // An input that no output depends on is empty.
  CuSubMatrix Input(std::string_view name) const;
  ConstCuSubMatrix Output(std::string_view name) const;
  CuSubMatrix OutputDeriv(std::string_view name) const;
  ConstCuSubMatrix InputDeriv(std::string_view name) const;
  RowMask OutputMask(std::string_view name) const;

  void Forward(const Pass& pass = {});
  void Backward(const Pass& pass);

  const Nnet& nnet() const { return nnet_; }
  const Request& request() const { return cache_.front().request; }
  const Plan& plan() const { return cache_.front().plan; }

  // Makes the products of a sequence the same, to the bit, whatever others run with it.
  void KeepSequencesApart() { apart_ = true; }

  // From now on, adds each command's time to the profile.
  void ProfileInto(Profile* profile) { profile_ = profile; }

 private:
  struct Computation {
    Request request;
    int32_t sequences = 0;
    ElementType type = ElementType::kFp32;
    Plan plan;
    Arena arena;
    std::vector<std::any> memos;    // One per site.
    std::vector<int32_t> sites_of;  // How many each component has.
    PaddingMasks masks;
    bool has_run = false;
  };

  void AddComputation(const Request& request, int32_t sequences, ElementType type);
  void RunCommands(size_t begin, size_t end, const Pass& pass);
  void BeginPass(std::span<const Command> commands, const Pass& pass);
  size_t RunSplicedBackprop(std::span<const Command> commands);
  size_t RunRectified(std::span<const Command> commands);
  void CheckFinite(const Command& command);

  void Run(const FillCommand& command, const Pass& pass);
  void Run(const CopyCommand& command, const Pass& pass);
  void Run(const ZeroPaddingCommand& command, const Pass& pass);
  void Run(const PropagateCommand& command, const Pass& pass);
  void Run(const BackpropCommand& command, const Pass& pass);
  void Run(const FusedPropagateCommand& command, const Pass& pass);
  void Run(const FusedBackpropCommand& command, const Pass& pass);
  void Run(const GradientCommand& command, const Pass& pass);

  void Aside(int32_t site, FunctionRef<void()> work);
  void RunProduct(const PropagateCommand& command, const Epilogue& epilogue);

  CuSubMatrix View(const Slice& slice) const;
  Spliced PiecesOf(const PropagateCommand& command);  // Until the next call.
  Batch BatchAt(int32_t site, const Pass& pass) const;
  int32_t ComponentAt(int32_t site) const;
  std::any& MemoAt(int32_t site) { return cache_.front().memos[site]; }
  NormBlock BlockOf(const FusedSites& sites, const Slice& in);
  cudamatrix::PackedWeights::Scope KeepWeights(int32_t site);

  const Nnet& nnet_;
  std::list<Computation> cache_;  // The current one first, then by recency.
  CuVector workspace_storage_;
  CuSubVector workspace_;
  std::vector<Arena> scratch_;              // By component. Gradients that are not side by side share the first.
  cudamatrix::Strands* strands_ = nullptr;  // Of the pass under way, by component.
  const FrozenNnet* frozen_ = nullptr;
  std::vector<cudamatrix::PackedWeights> own_packed_;  // One per component, unless the network is frozen.
  bool apart_ = false;
  std::vector<ConstCuSubMatrix> pieces_;
  std::vector<CuSubMatrix> deriv_pieces_;
  std::vector<ComponentUse> uses_;
  Profile* profile_ = nullptr;
};

}  // namespace doppio::nnet3
