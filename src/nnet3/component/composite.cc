#include "nnet3/component/composite.h"

#include <algorithm>

#include "base/error.h"
#include "cudamatrix/elementwise.h"
#include "nnet3/component/batch-norm.h"
#include "nnet3/component/registry.h"

namespace doppio::nnet3 {
namespace {

constexpr int32_t kMostParts = 1000;
constexpr const char* kNested = "a composite cannot hold another";

const UpdatableComponent* AsUpdatable(const Component& part) { return dynamic_cast<const UpdatableComponent*>(&part); }

// Checks the parts on the way.
Vector JoinedParameters(const CompositeComponent::Parts& parts) {
  Vector parameters;
  for (size_t i = 0; i < parts.list.size(); ++i) {
    const Component& part = *parts.list[i];
    const InputPattern pattern = part.Pattern();
    if (pattern.offsets != std::vector<int32_t>{0} || pattern.window || pattern.x_divisor != 1 ||
        dynamic_cast<const RandomComponent*>(&part) != nullptr) {
      Fail("part {} is a {}, but a composite takes only components that work row by row and are not random", i + 1,
           part.Type());
    }
    if (const auto* norm = dynamic_cast<const BatchNormFamily*>(&part); norm != nullptr && !norm->test_mode()) {
      Fail("part {} is a {} that is not in test mode, and inference would not turn that on; make it a node of its own",
           i + 1, part.Type());
    }
    if (i > 0 && part.InputDim() != parts.list[i - 1]->OutputDim()) {
      Fail("part {} takes dimension {}, but part {} gives {}", i + 1, part.InputDim(), i,
           parts.list[i - 1]->OutputDim());
    }
    if (AsUpdatable(part) == nullptr) continue;
    const Vector own = Download(AsUpdatable(part)->parameters());
    parameters.insert(parameters.end(), own.begin(), own.end());
  }
  return parameters;
}

}  // namespace

void CompositeComponent::Parts::ReadFrom(Reader& in) {
  const int32_t count = in.ReadInt();
  if (count < 1 || count > kMostParts) Fail("it has {} parts; it must have 1 to {}", count, kMostParts);
  for (int32_t i = 0; i < count; ++i) {
    if (in.PeekToken() == fmt::format("<{}>", kType)) Fail(kNested);
    list.push_back(ReadComponent(in));
  }
}

void CompositeComponent::Parts::WriteTo(Writer& out) const {
  out.WriteInt(static_cast<int32_t>(list.size()));
  for (const auto& part : list) part->Write(out);
}

void CompositeComponent::Record::Declare(Fields& f) {
  learning.Declare(f);
  f.Add(max_rows, "max-rows-process", "<MaxRowsProcess>", "Has no effect");
  f.Key(count, "num-components", "Number of parts").Required().Between(1, kMostParts);
  f.Key(first_line, "component1", "The first part, as in 'type=TanhComponent dim=8'; likewise component2 and so on");
  f.Stored(parts, "<NumComponents>");
}

std::unique_ptr<Component> CompositeComponent::FromConfig(const ConfigLine& line, ParameterRandom& random) {
  std::vector<std::string> keys;
  for (int32_t i = 1; i <= std::min(line.GetAs<int32_t>("num-components"), kMostParts); ++i) {
    keys.push_back(fmt::format("component{}", i));
  }
  Record record;
  Fields fields;
  record.Declare(fields);
  fields.Parse(line, keys);
  for (const std::string& key : keys) {
    const std::string& text = line.Get(key);
    WithContext(key, [&] {
      const ConfigLine part("component " + text);
      if (part.Get("type") == kType) Fail(kNested);
      record.parts.list.push_back(MakeComponent(part, random));
    });
  }
  return std::make_unique<CompositeComponent>(record);
}

CompositeComponent::CompositeComponent(const Record& record)
    : ComponentType(record.learning, JoinedParameters(record.parts)), max_rows_(record.max_rows) {
  CuSubVector rest = parameters();
  for (const auto& part : record.parts.list) {
    auto* updatable = dynamic_cast<UpdatableComponent*>(parts_.emplace_back(part->Clone()).get());
    if (updatable == nullptr) continue;
    const size_t size = updatable->parameters().size();
    updatable->Borrow(rest.first(size));
    rest = rest.subspan(size);
  }
}

CompositeComponent::Record CompositeComponent::ToRecord() const {
  Record record{learning(), max_rows_};
  record.parts.list.assign(parts_.begin(), parts_.end());
  return record;
}

std::string CompositeComponent::DescribeState() const {
  std::string text;
  for (size_t i = 0; i < parts_.size(); ++i)
    text += fmt::format("{} sub-component{} = {{ {} }}", i > 0 ? "," : "", i + 1, parts_[i]->Info());
  return text;
}

CompositeMemo CompositeComponent::ReserveMemo(const Batch& batch, Arena& arena) const {
  Memo memo;
  for (const auto& part : parts_) {
    memo.memos.push_back(part->NewMemo(batch, arena));
    memo.values.push_back(arena.Matrix(batch.OutputShape(part->OutputDim())));
    memo.derivs.push_back(arena.Matrix(batch.OutputShape(part->InputDim())));
  }
  return memo;
}

void CompositeComponent::RunForward(const Batch& batch, ConstCuSubMatrix in, Memo& memo) const {
  for (size_t i = 0; i < parts_.size(); in = memo.values[i++]) {
    parts_[i]->Forward(batch, {&in, 1}, memo.values[i], memo.memos[i]);
    ZeroPadding(batch.mask, memo.values[i]);
  }
}

void CompositeComponent::RunBackward(const Batch& batch, ConstCuSubMatrix in, ConstCuSubMatrix out_deriv,
                                     const Memo& memo) const {
  for (size_t i = parts_.size(); i-- > 0; out_deriv = memo.derivs[i]) {
    std::any own = memo.memos[i];
    // Choosing what to repair also counts it, which a constant part cannot.
    if (memo.repairs && AsUpdatable(*parts_[i]) == nullptr) parts_[i]->Clone()->BeforeBackward(batch, out_deriv, own);
    parts_[i]->Backward(batch, {i == 0 ? in : memo.values[i - 1], memo.values[i], out_deriv, memo.derivs[i]}, own);
    ZeroPadding(batch.mask, memo.derivs[i]);
  }
}

void CompositeComponent::Propagate(const Batch& batch, ConstCuSubMatrix in, CuSubMatrix out, Memo& memo) const {
  memo.repairs = false;
  RunForward(batch, in, memo);
  Copy(memo.values.back(), out);
}

void CompositeComponent::StoreStats(const Batch& batch, ConstCuSubMatrix /*out*/, const Memo& memo) {
  for (size_t i = 0; i < parts_.size(); ++i) {
    std::any own = memo.memos[i];
    parts_[i]->AfterForward(batch, memo.values[i], own);
  }
}

void CompositeComponent::PrepareBackprop(const Batch& /*batch*/, ConstCuSubMatrix /*out_deriv*/, Memo& memo) {
  memo.repairs = true;
}

void CompositeComponent::Backprop(const Batch& batch, const BackpropViews& views, const Memo& memo) const {
  RunBackward(batch, views.in, views.out_deriv, memo);
  Copy(memo.derivs.front(), views.in_deriv);
}

std::vector<Preconditioner> CompositeComponent::MakePreconditioners() const {
  std::vector<Preconditioner> all;
  for (const auto& part : parts_) {
    if (AsUpdatable(*part) == nullptr || learning().is_gradient) continue;
    for (Preconditioner& each : AsUpdatable(*part)->MakePreconditioners()) all.push_back(std::move(each));
  }
  return all;
}

void CompositeComponent::AddGradient(std::span<const ComponentUse> uses, Gradient& gradient, Arena& scratch) const {
  Arena arena;  // Memos expect zeroed memory.
  std::vector<Memo> memos;
  for (const ComponentUse& use : uses) {
    const std::vector<int32_t> times(use.out_deriv.frames());
    Batch batch{.sequences = use.out_deriv.sequences(), .times = times, .mask = use.mask, .input_times = times};
    batch.coins.fixed = Coins::Bit(Coin::kSelfRepair);
    Memo& memo = memos.emplace_back(ReserveMemo(batch, arena));
    memo.repairs = gradient.repairs;
    RunForward(batch, use.in[0], memo);
    RunBackward(batch, use.in[0], use.out_deriv, memo);
  }
  CuSubVector sums = gradient.sum;
  auto next = gradient.preconditioners.begin();
  for (size_t i = 0; i < parts_.size(); ++i) {
    const UpdatableComponent* part = AsUpdatable(*parts_[i]);
    if (part == nullptr) continue;
    std::vector<ConstCuSubMatrix> inputs(uses.size());
    std::vector<ComponentUse> own_uses;
    for (size_t u = 0; u < uses.size(); ++u) {
      inputs[u] = i == 0 ? uses[u].in[0] : memos[u].values[i - 1];
      own_uses.push_back(
          {{&inputs[u], 1}, i + 1 == parts_.size() ? uses[u].out_deriv : memos[u].derivs[i + 1], uses[u].mask});
    }
    Gradient own{.sum = sums.first(part->parameters().size()),
                 .scale = gradient.scale * part->learning().learning_rate / learning().learning_rate,
                 .frozen = gradient.frozen};
    if (!gradient.preconditioners.empty()) own.preconditioners = part->MakePreconditioners();
    std::swap_ranges(own.preconditioners.begin(), own.preconditioners.end(), next);
    part->AddGradient(own_uses, own, scratch);
    next = std::swap_ranges(own.preconditioners.begin(), own.preconditioners.end(), next);
    sums = sums.subspan(own.sum.size());
  }
}

void CompositeComponent::SetLearningRate(float rate) {
  UpdatableComponent::SetLearningRate(rate);
  for (const auto& part : parts_) {
    if (auto* updatable = dynamic_cast<UpdatableComponent*>(part.get()))
      updatable->SetLearningRate(learning().learning_rate);
  }
}

void CompositeComponent::Scale(float scale) {
  for (const auto& part : parts_) part->Scale(scale);
}

void CompositeComponent::Add(float scale, const Component& other) {
  const auto& theirs = dynamic_cast<const CompositeComponent&>(other).parts_;
  const auto same_type = [](const auto& a, const auto& b) { return a->Type() == b->Type(); };
  if (!std::equal(parts_.begin(), parts_.end(), theirs.begin(), theirs.end(), same_type)) Fail("their parts differ");
  for (size_t i = 0; i < parts_.size(); ++i) parts_[i]->Add(scale, *theirs[i]);
}

void CompositeComponent::ListStatistics(std::vector<Statistic*>& list) {
  for (const auto& part : parts_) part->ListStatistics(list);
}

void CompositeComponent::ZeroStats() {
  for (const auto& part : parts_) part->ZeroStats();
}

bool CompositeComponent::IsFinite() const {
  return std::all_of(parts_.begin(), parts_.end(), [](const auto& part) { return part->IsFinite(); });
}

}  // namespace doppio::nnet3
