#include "nnet3/plan/executor.h"

#include <algorithm>
#include <chrono>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "cudamatrix/cu-matrix.h"
#include "cudamatrix/device.h"
#include "cudamatrix/device/element-types.h"
#include "cudamatrix/device/report.h"
#include "cudamatrix/elementwise.h"
#include "nnet3/component/affine.h"
#include "nnet3/component/batch-norm.h"
#include "nnet3/component/dropout.h"
#include "nnet3/component/nonlinearity.h"

namespace doppio::nnet3 {
namespace {

constexpr size_t kCachedPlans = 128;

size_t IndexOf(const std::vector<Request::Io>& list, std::string_view name) {
  const auto io = std::find_if(list.begin(), list.end(), [&](const Request::Io& each) { return each.name == name; });
  if (io == list.end()) Fail("the request has nothing called '{}'", name);
  return io - list.begin();
}

ElementType StorageType() {
  const bool bf16 = ActivePrecision() == Precision::kBf16 || ActivePrecision() == Precision::kBf16Emulated;
  return bf16 ? ElementType::kBf16 : ElementType::kFp32;
}

// A third of the free memory is left for what else grows with a minibatch: the objective, and the products' scratch.
[[noreturn]] void FailToFit(const cudamatrix::OutOfGpuMemory& error, int32_t sequences, double bytes_each) {
  const auto fitting = static_cast<int64_t>(static_cast<double>(error.free()) * 2 / 3 / bytes_each);
  Fail("out of GPU memory: {} sequences need {}, and {} is free; {}", sequences, FormatBytes(bytes_each * sequences),
       FormatBytes(static_cast<double>(error.free())),
       fitting > 0 ? fmt::format("a minibatch of {} would fit", fitting) : "use shorter chunks, or another card");
}

}  // namespace

void Executor::AddComputation(const Request& request, int32_t sequences, ElementType type) {
  cache_.push_front({request, sequences, type, MakePlan(nnet_, request, sequences, type)});
  if (cache_.size() > kCachedPlans) cache_.pop_back();
  if (Verbosity() >= 3) VLog(3, "New plan for {} sequences:\n{}", sequences, ToString(nnet_, plan()));
  Computation& computation = cache_.front();
  computation.sites_of.resize(nnet_.NumComponents());
  try {
    for (int32_t site = 0; site < std::ssize(plan().sites); ++site) {
      ++computation.sites_of[ComponentAt(site)];
      computation.memos.push_back(nnet_.component(ComponentAt(site)).NewMemo(BatchAt(site, {}), computation.arena));
    }
  } catch (...) {
    cache_.pop_front();  // A caller may go on with a smaller minibatch.
    throw;
  }
}

void Executor::Prepare(const Request& request, int32_t sequences, std::span<const SequenceEnd> ends) {
  if (std::ssize(ends) != (request.unequal_lengths ? sequences : 0)) {
    Fail("there are {} sequence ends for {} sequences", ends.size(), sequences);
  }
  const ElementType type = StorageType();
  const auto cached = std::find_if(cache_.begin(), cache_.end(), [&](const Computation& computation) {
    return computation.sequences == sequences && computation.type == type && computation.request == request;
  });
  if (cached == cache_.end()) {
    AddComputation(request, sequences, type);
  } else {
    cache_.splice(cache_.begin(), cache_, cached);
  }
  cache_.front().masks.Set(nnet_, request, plan(), ends);
  try {
    workspace_ = workspace_storage_.Reserve(plan().workspace_size * sequences);
  } catch (const cudamatrix::OutOfGpuMemory& error) {
    FailToFit(error, sequences, static_cast<double>(plan().workspace_size) * sizeof(float));
  }
}

CuSubMatrix Executor::View(const Slice& slice) const {
  if (slice.empty()) return {};
  const Buffer& buffer = plan().buffers[slice.buffer];
  const int32_t sequences = cache_.front().sequences;
  const CuSubMatrix whole(workspace_.data() + buffer.offset * sequences, {buffer.frames, sequences, buffer.cols},
                          int64_t{sequences} * buffer.row_floats(), buffer.row_floats(), buffer.type);
  return whole.Frames(slice.frames.first, slice.frames.count, slice.frames.step).Cols(slice.first_col, slice.cols);
}

CuSubMatrix Executor::Input(std::string_view name) const {
  return View(plan().inputs[IndexOf(request().inputs, name)].value);
}

ConstCuSubMatrix Executor::InputDeriv(std::string_view name) const {
  return View(plan().inputs[IndexOf(request().inputs, name)].deriv);
}

ConstCuSubMatrix Executor::Output(std::string_view name) const {
  return View(plan().outputs[IndexOf(request().outputs, name)].value);
}

CuSubMatrix Executor::OutputDeriv(std::string_view name) const {
  return View(plan().outputs[IndexOf(request().outputs, name)].deriv);
}

RowMask Executor::OutputMask(std::string_view name) const {
  // The outputs are the first instances, and so the first tracks.
  const auto track = static_cast<int32_t>(IndexOf(request().outputs, name));
  return cache_.front().masks.Of({track, 0, static_cast<int32_t>(plan().tracks[track].times.size())});
}

int32_t Executor::ComponentAt(int32_t site) const {
  return nnet_.nodes()[plan().tracks[plan().sites[site].rows.track].node].component;
}

Batch Executor::BatchAt(int32_t site, const Pass& pass) const {
  const Computation& computation = cache_.front();
  const auto [rows, input_track] = plan().sites[site];
  const Track& track = plan().tracks[rows.track];
  Batch batch{.sequences = computation.sequences,
              .times = std::span(track.times).subspan(rows.first, rows.count),
              .mask = computation.masks.Of(rows),
              .x = track.x,
              .random = pass.random.Fork(rows.track).Fork(rows.first),
              .coins = pass.coins,
              .store_stats = pass.store_stats,
              .update_running_stats = pass.update_running_stats,
              .shard = pass.shard};
  batch.input_times = input_track >= 0 ? plan().tracks[input_track].times : batch.times;
  batch.input_mask = input_track >= 0
                         ? computation.masks.Of({input_track, 0, static_cast<int32_t>(batch.input_times.size())})
                         : batch.mask;
  return batch;
}

void Executor::Forward(const Pass& pass) {
  RunCommands(0, plan().num_forward, pass);
  cache_.front().has_run = true;
  cudamatrix::Submit("forward");
}

void Executor::Backward(const Pass& pass) { RunCommands(plan().num_forward, plan().commands.size(), pass); }

// What needs nothing from the pass itself is done first, so that a GPU does it for all layers at once.
void Executor::BeginPass(std::span<const Command> commands, const Pass& pass) {
  for (cudamatrix::PackedWeights& packed : own_packed_) packed.Expire();
  if (frozen_ == nullptr && ActiveGpu() != nullptr && cache_.front().type == ElementType::kBf16) {
    nnet_.ForEach<AffineFamily>([&](int32_t index, const AffineFamily& affine) {
      const cudamatrix::PackedWeights::Scope kept(own_packed_[index], {affine.parameters()});
      strands_->Run(index, [] { cudamatrix::PackedWeights::InBf16(); });
    });
  }
  for (const Command& command : commands) {
    const auto* forward = std::get_if<FusedPropagateCommand>(&command);
    if (const int32_t site = forward != nullptr && !forward->again ? forward->sites.dropout : -1; site >= 0) {
      const auto& dropout = dynamic_cast<const GeneralDropoutComponent&>(nnet_.component(ComponentAt(site)));
      Aside(site, [&] { dropout.DrawMask(BatchAt(site, pass), std::any_cast<MaskMemo&>(MemoAt(site))); });
    }
    const auto* backward = std::get_if<FusedBackpropCommand>(&command);
    if (const int32_t site = backward != nullptr && pass.learner != nullptr ? backward->sites.rectifier : -1;
        site >= 0) {
      auto& rectifier = dynamic_cast<Nonlinearity&>(pass.learner->component(ComponentAt(site)));
      Aside(site, [&] { rectifier.ChooseRepair(BatchAt(site, pass), std::any_cast<NonlinearityMemo&>(MemoAt(site))); });
    }
  }
  strands_->Join();
}

// For work on a site's memo and its component's statistics, which nothing else in the pass touches unless the
// component is shared.
void Executor::Aside(int32_t site, FunctionRef<void()> work) {
  cache_.front().sites_of[ComponentAt(site)] == 1 ? strands_->Run(ComponentAt(site), work) : work();
}

void Executor::RunCommands(size_t begin, size_t end, const Pass& pass) {
  using Clock = std::chrono::steady_clock;
  cudamatrix::Strands strands;
  strands_ = &strands;
  auto rest = std::span(plan().commands).subspan(begin, end - begin);
  BeginPass(rest, pass);
  if (profile_ != nullptr) Synchronize();
  while (!rest.empty()) {
    const Command& command = rest.front();
    const Clock::time_point start = profile_ != nullptr ? Clock::now() : Clock::time_point();
    const size_t merged = RunSplicedBackprop(rest) + RunRectified(rest);
    if (merged == 0) std::visit([&](const auto& typed) { Run(typed, pass); }, command);
    rest = rest.subspan(std::max<size_t>(merged, 1));
    if (pass.check_finite) CheckFinite(command);
    if (pass.shard.split()) pass.shard.ranks->Progress();
    if (profile_ != nullptr) {
      Synchronize();
      (*profile_)[{std::string(NameOf(command)), SubjectOf(nnet_, plan(), command)}] +=
          std::chrono::duration<double>(Clock::now() - start).count();
    }
  }
}

// If the first commands take an affine layer's derivative to all the offsets of one buffer, runs them as one, and
// returns how many they were.
size_t Executor::RunSplicedBackprop(std::span<const Command> commands) {
  const auto* first = std::get_if<BackpropCommand>(&commands.front());
  if (first == nullptr) return 0;
  const auto* affine = dynamic_cast<const AffineFamily*>(&nnet_.component(ComponentAt(first->site)));
  if (affine == nullptr) return 0;
  deriv_pieces_.clear();
  int32_t cols = 0;
  for (const Command& command : commands) {
    const auto* next = std::get_if<BackpropCommand>(&command);
    if (next == nullptr || next->site != first->site || next->out_deriv != first->out_deriv ||
        next->first_col != cols || next->in_deriv.buffer != first->in_deriv.buffer || (next != first && !next->add)) {
      break;
    }
    deriv_pieces_.push_back(View(next->in_deriv));
    cols += next->in_deriv.cols;
  }
  if (deriv_pieces_.size() < 2 || cols != affine->SplicedDim()) return 0;
  const cudamatrix::LayerScope layer(nnet_.ComponentName(ComponentAt(first->site)));
  const cudamatrix::PackedWeights::Scope kept = KeepWeights(first->site);
  affine->BackwardSpliced(View(first->out_deriv), first->add, deriv_pieces_);
  return deriv_pieces_.size();
}

// The same for an affine layer whose output is rectified in place, where a GPU runs a trained network.
size_t Executor::RunRectified(std::span<const Command> commands) {
  if (frozen_ == nullptr || ActiveGpu() == nullptr || commands.size() < 2) return 0;
  const auto* first = std::get_if<PropagateCommand>(commands.data());
  const auto* second = std::get_if<PropagateCommand>(&commands[1]);
  if (first == nullptr || second == nullptr || second->in != std::vector{first->out} || !plan().IsWhole(first->out) ||
      View(second->out).data() != View(first->out).data()) {
    return 0;
  }
  const auto* affine = dynamic_cast<const AffineFamily*>(&nnet_.component(ComponentAt(first->site)));
  if (affine == nullptr || nnet_.component(ComponentAt(second->site)).Type() != RectifiedLinearComponent::kType)
    return 0;
  const cudamatrix::LayerScope layer(nnet_.ComponentName(ComponentAt(first->site)));
  const cudamatrix::PackedWeights::Scope kept = KeepWeights(first->site);
  affine->ForwardRectified(PiecesOf(*first), View(first->out));
  return 2;
}

Spliced Executor::PiecesOf(const PropagateCommand& command) {
  pieces_.clear();
  for (const Slice& slice : command.in) pieces_.emplace_back(View(slice));
  return pieces_;
}

void Executor::CheckFinite(const Command& command) {
  const auto check = [&](const Slice& out, int32_t site) {
    CuMatrix values(View(out).shape());
    CopyScaled(1, View(out), values.View());
    if (out.frames.count == plan().sites[site].rows.count)
      ZeroPadding(cache_.front().masks.Of(plan().sites[site].rows), values.View());
    constexpr double kHugeSumOfSquares = 1e24;  // An objective can overflow where no value does.
    const bool finite = AllFinite(values.View());
    if (finite && SumSquares(values.View(), {}) < kHugeSumOfSquares) return;
    throw NumericalError(fmt::format("component '{}': {} at node '{}'", nnet_.ComponentName(ComponentAt(site)),
                                     finite ? "huge values first appear" : "NaN or infinity first appears",
                                     nnet_.nodes()[plan().tracks[plan().sites[site].rows.track].node].name));
  };
  if (const auto* plain = std::get_if<PropagateCommand>(&command)) check(plain->out, plain->site);
  if (const auto* fused = std::get_if<FusedPropagateCommand>(&command)) {
    if (fused->product.site >= 0) check(fused->in, fused->product.site);
    check(fused->out, fused->sites.norm);
  }
}

// Packed weights are worth their memory where they get used again.
cudamatrix::PackedWeights::Scope Executor::KeepWeights(int32_t site) {
  const Rows rows = plan().sites[site].rows;
  const int32_t index = ComponentAt(site);
  const bool frozen = frozen_ != nullptr;
  const bool repeats = frozen || ActiveGpu() != nullptr || rows.count < std::ssize(plan().tracks[rows.track].times);
  const auto* updatable = repeats ? dynamic_cast<const UpdatableComponent*>(&nnet_.component(index)) : nullptr;
  return {frozen ? frozen_->packed()[index] : own_packed_[index],
          {updatable != nullptr ? updatable->parameters() : ConstCuSubVector(), apart_,
           frozen && !frozen_->IsSensitive(index)}};
}

void Executor::Run(const FillCommand& command, const Pass& /*pass*/) {
  (command.add ? AddConstant : Fill)(command.value, cudamatrix::AsFloats(View(command.out)));
}

void Executor::Run(const CopyCommand& command, const Pass& /*pass*/) {
  (command.add ? AddScaled : CopyScaled)(command.scale, View(command.in), View(command.out));
}

void Executor::Run(const ZeroPaddingCommand& command, const Pass& /*pass*/) {
  ZeroPadding(cache_.front().masks.Of(command.rows), cudamatrix::AsFloats(View(command.out)));
}

void Executor::Run(const PropagateCommand& command, const Pass& pass) {
  const Batch batch = BatchAt(command.site, pass);
  const int32_t index = ComponentAt(command.site);
  const cudamatrix::PackedWeights::Scope kept = KeepWeights(command.site);
  const cudamatrix::LayerScope layer(nnet_.ComponentName(index));
  nnet_.component(index).Forward(batch, PiecesOf(command), View(command.out), MemoAt(command.site));
  if (pass.learner == nullptr) return;
  Component& learning = pass.learner->component(index);
  const auto learn = [&] { learning.AfterForward(batch, View(command.out), MemoAt(command.site)); };
  dynamic_cast<BatchNormFamily*>(&learning) != nullptr ? Aside(command.site, learn)
                                                       : learn();  // It reads only its memo.
}

void Executor::Run(const BackpropCommand& command, const Pass& pass) {
  const Batch batch = BatchAt(command.site, pass);
  const int32_t index = ComponentAt(command.site);
  const BackpropViews views{View(command.in),       View(command.out), View(command.out_deriv),
                            View(command.in_deriv), command.first_col, command.add};
  if (pass.learner != nullptr)
    pass.learner->component(index).BeforeBackward(batch, views.out_deriv, MemoAt(command.site));
  const cudamatrix::PackedWeights::Scope kept = KeepWeights(command.site);
  nnet_.component(index).Backward(batch, views, MemoAt(command.site));
}

NormBlock Executor::BlockOf(const FusedSites& sites, const Slice& in) {
  NormBlock block{View(in), cache_.front().masks.Of(plan().sites[sites.norm].rows), sites.rectifier >= 0};
  if (sites.dropout >= 0) {
    const auto& dropout = dynamic_cast<const GeneralDropoutComponent&>(nnet_.component(ComponentAt(sites.dropout)));
    block.dropout = dropout.MaskOf(std::any_cast<MaskMemo&>(MemoAt(sites.dropout)));
  }
  return block;
}

void Executor::RunProduct(const PropagateCommand& command, const Epilogue& epilogue) {
  const int32_t index = ComponentAt(command.site);
  const cudamatrix::PackedWeights::Scope kept = KeepWeights(command.site);
  const cudamatrix::LayerScope layer(nnet_.ComponentName(index));
  dynamic_cast<const AffineFamily&>(nnet_.component(index)).ForwardThen(PiecesOf(command), View(command.out), epilogue);
}

void Executor::Run(const FusedPropagateCommand& command, const Pass& pass) {
  const FusedSites& sites = command.sites;
  const NormBlock block = BlockOf(sites, command.in);
  const auto& norm = dynamic_cast<const BatchNormFamily&>(nnet_.component(ComponentAt(sites.norm)));
  auto& memo = std::any_cast<NormMemo&>(MemoAt(sites.norm));
  const auto apply = [&] {
    ApplyNorm(block, memo.transform, command.bypass_scale, View(command.bypass), View(command.out));
  };
  if (command.again) return apply();

  // In test mode the transform is known beforehand, so the product can apply it too.
  const bool known = norm.test_mode();
  const bool measures_last = !known && ActiveGpu() != nullptr;  // There the product gains nothing by doing it.
  const bool measures = known ? pass.learner != nullptr && sites.rectifier >= 0 : !measures_last;
  if (known && !(frozen_ != nullptr && cache_.front().has_run)) norm.FindTransform(pass.shard, block, memo);
  if (command.product.site >= 0) {
    RunProduct(command.product, {block, measures ? memo.moments : ColumnMoments(), memo.transform, command.bypass_scale,
                                 View(command.bypass), known ? View(command.out) : CuSubMatrix()});
  } else if (measures) {
    ComputeMoments(block, memo.moments);
  }
  if (!known)
    measures_last ? norm.MeasureAndFindTransform(pass.shard, block, memo) : norm.FindTransform(pass.shard, block, memo);
  if (pass.learner != nullptr) {
    Component& learning = pass.learner->component(ComponentAt(sites.norm));
    Aside(sites.norm, [&] { learning.AfterForward(BatchAt(sites.norm, pass), {}, MemoAt(sites.norm)); });
    if (sites.rectifier >= 0) {
      auto& rectifier = dynamic_cast<Nonlinearity&>(pass.learner->component(ComponentAt(sites.rectifier)));
      Aside(sites.rectifier, [&] { rectifier.StoreRectifierStats(BatchAt(sites.rectifier, pass), memo.moments); });
    }
  }
  if (!known || command.product.site < 0) apply();
}

void Executor::Run(const FusedBackpropCommand& command, const Pass& pass) {
  const FusedSites& sites = command.sites;
  const NormBlock block = BlockOf(sites, command.in);
  const auto& norm = dynamic_cast<const BatchNormFamily&>(nnet_.component(ComponentAt(sites.norm)));
  NormDerivTransform transform =
      norm.FindDerivTransform(pass.shard, block, View(command.out_deriv), std::any_cast<NormMemo&>(MemoAt(sites.norm)));
  CuSums deriv_squares;
  if (pass.learner != nullptr && sites.rectifier >= 0) {
    auto& rectifier = dynamic_cast<Nonlinearity&>(pass.learner->component(ComponentAt(sites.rectifier)));
    deriv_squares = rectifier.DerivSquaresToAddTo(BatchAt(sites.rectifier, pass));
    transform.repair = std::any_cast<NonlinearityMemo&>(MemoAt(sites.rectifier)).repair;
  }
  NormBackprop(block, transform, View(command.out_deriv), View(command.in_deriv), deriv_squares);
}

void Executor::Run(const GradientCommand& command, const Pass& pass) {
  pieces_.clear();
  for (const GradientCommand::Use& use : command.uses) {
    for (const Slice& slice : use.in) pieces_.emplace_back(View(slice));
  }
  uses_.clear();
  Spliced rest = pieces_;
  for (const GradientCommand::Use& use : command.uses) {
    uses_.push_back({rest.first(use.in.size()), View(use.out_deriv), cache_.front().masks.Of(use.rows)});
    rest = rest.subspan(use.in.size());
  }
  Gradient& gradient = pass.gradients[command.component];
  gradient.stats = {};
  if (pass.learner != nullptr) {
    gradient.stats = dynamic_cast<UpdatableComponent&>(pass.learner->component(command.component)).stats();
  }
  gradient.repairs = pass.coins.Toss(Coin::kSelfRepair, 0.5F, pass.random.Fork("gradient").Fork(command.component));
  scratch_.resize(nnet_.NumComponents());
  Arena& scratch = scratch_[plan().gradients_last ? command.component : 0];
  scratch.Rewind();
  const cudamatrix::LayerScope layer(nnet_.ComponentName(command.component));
  const auto& component = dynamic_cast<const UpdatableComponent&>(nnet_.component(command.component));
  const auto add = [&] { component.AddGradient(uses_, gradient, scratch); };
  WithContext("component", nnet_.ComponentName(command.component),
              [&] { plan().gradients_last ? strands_->Run(command.component, add) : add(); });
  gradient.being_summed = pass.shard.split() && command.last;
  if (gradient.being_summed) pass.shard.ranks->BeginSum(gradient.sum);
}

}  // namespace doppio::nnet3
