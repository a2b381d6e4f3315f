#include "nnet3/component/lstm.h"

#include <algorithm>

#include "base/error.h"
#include "cudamatrix/elementwise.h"
#include "nnet3/component/row-terms.h"
#include "nnet3/component/summary.h"
#include "nnet3/component/values.h"

namespace doppio::nnet3 {

void LstmNonlinearityComponent::Record::Declare(Fields& f) {
  learning.Declare(f);
  f.Key(cell_dim, "cell-dim", "Number of cells").Required().Between(1, kMaxDim >> 3);
  f.Key(param_stddev, "param-stddev", "Deviation of the initial peepholes").AtLeast(0);
  f.Key(sigmoid_threshold, "sigmoid-self-repair-threshold", "Repair gates whose mean slope is below this")
      .Between(0, 0.25);
  f.Key(tanh_threshold, "tanh-self-repair-threshold", "The same for the tanh units").Between(0, 1);
  f.Key(repair_scale, "self-repair-scale", "Strength of self-repair").Between(0, 0.1);
  f.Stored(peepholes, "<Params>");
  f.Stored(value_avg, "<ValueAvg>");
  f.Stored(deriv_avg, "<DerivAvg>");
  f.Stored(repair_config, "<SelfRepairConfig>");
  f.Stored(repair_shares, "<SelfRepairProb>");
  f.Add(use_dropout, "use-dropout", "<UseDropout>", "The input ends in masks for the three gates")
      .WrittenIf(use_dropout);
  f.Stored(count, "<Count>");
}

void LstmNonlinearityComponent::Record::Initialize(const Fields& /*f*/, ParameterRandom& random) {
  peepholes = random.GaussianMatrix(kLstmPeepholes, cell_dim, param_stddev);
  repair_config = {sigmoid_threshold, sigmoid_threshold, tanh_threshold, sigmoid_threshold, tanh_threshold};
  repair_config.insert(repair_config.end(), kLstmUnits, repair_scale);
}

LstmNonlinearityComponent::LstmNonlinearityComponent(const Record& record)
    : ComponentType(record.learning, Converted<float>(record.peepholes.values())),
      cells_(record.peepholes.cols()),
      use_dropout_(record.use_dropout),
      repair_(size_t{kLstmUnits} * cells_) {
  if (record.peepholes.rows() != kLstmPeepholes || cells_ == 0) {
    Fail("<Params> is {} x {}, but must have {} rows", record.peepholes.rows(), cells_, kLstmPeepholes);
  }
  if (record.repair_config.size() != size_t{2} * kLstmUnits) {
    Fail("<SelfRepairConfig> has {} values where {} are expected", record.repair_config.size(), 2 * kLstmUnits);
  }
  std::copy_n(record.repair_config.begin(), kLstmUnits, rule_.thresholds.begin());
  std::copy_n(record.repair_config.begin() + kLstmUnits, kLstmUnits, rule_.scales.begin());
  stats().emplace_back(repair_.size(), Converted<double>(record.value_avg.values()), record.count);
  stats().emplace_back(repair_.size(), Converted<double>(record.deriv_avg.values()), record.count);
  stats().emplace_back(kLstmUnits, Converted<double>(record.repair_shares), record.count);
}

LstmNonlinearityComponent::Record LstmNonlinearityComponent::ToRecord() const {
  const auto means = [&](Stat stat) { return Converted<float>(stats()[stat].Means()); };
  Record record{.learning = learning(),
                .peepholes = Matrix(kLstmPeepholes, cells_, Download(parameters())),
                .value_avg = Matrix(kLstmUnits, cells_, means(kValues)),
                .deriv_avg = Matrix(kLstmUnits, cells_, means(kSlopes)),
                .repair_config = Converted<float>(rule_.thresholds),
                .repair_shares = means(kRepairs),
                .use_dropout = use_dropout_,
                .count = stats()[kValues].count};
  record.repair_config.insert(record.repair_config.end(), rule_.scales.begin(), rule_.scales.end());
  return record;
}

std::string LstmNonlinearityComponent::DescribeState() const {
  constexpr std::array<std::string_view, kLstmPeepholes> kPeepholes{"w_ic", "w_fc", "w_oc"};
  constexpr std::array<std::string_view, kLstmUnits> kUnits{"i_t_sigmoid", "f_t_sigmoid", "c_t_tanh", "o_t_sigmoid",
                                                            "m_t_tanh"};
  const Record record = ToRecord();
  std::string text = fmt::format(", cell-dim={}, use-dropout={}", cells_, record.use_dropout);
  for (int32_t k = 0; k < kLstmPeepholes; ++k) {
    text += DescribeRms(kPeepholes[k], record.peepholes.Row(k));
  }
  if (record.count > 0) text += fmt::format(", count={:.3g}", record.count);
  for (int32_t k = 0; k < kLstmUnits; ++k) {
    text += fmt::format(", {}={{ self-repair-lower-threshold={:g}, self-repair-scale={:g}", kUnits[k],
                        rule_.thresholds[k], rule_.scales[k]);
    if (record.count > 0) {
      text += fmt::format(", self-repaired-proportion={:g}, value-avg={}, deriv-avg={}", record.repair_shares[k],
                          Summarize(Converted<double>(record.value_avg.Row(k))),
                          Summarize(Converted<double>(record.deriv_avg.Row(k))));
    }
    text += " }";
  }
  return text;
}

void LstmNonlinearityComponent::Propagate(const Batch& /*batch*/, ConstCuSubMatrix in, CuSubMatrix out,
                                          Memo& memo) const {
  memo.repairs = false;
  LstmForward(in, parameters(), out);
}

void LstmNonlinearityComponent::PrepareBackprop(const Batch& /*batch*/, ConstCuSubMatrix /*out_deriv*/, Memo& memo) {
  ChooseLstmRepairs(stats()[kSlopes].sums.View(), stats()[kSlopes].count, rule_, repair_.View());
  memo.repairs = true;
}

void LstmNonlinearityComponent::Backprop(const Batch& /*batch*/, const BackpropViews& views, const Memo& memo) const {
  LstmBackprop(views.in, parameters(), memo.repairs ? repair_.View() : ConstCuSubVector(), views.out_deriv,
               views.in_deriv);
}

std::vector<Preconditioner> LstmNonlinearityComponent::MakePreconditioners() const {
  if (learning().is_gradient) return {};
  return {Preconditioner(cells_, {.rank = 20, .num_samples_history = 1000, .update_period = 2})};
}

void LstmNonlinearityComponent::AddGradient(std::span<const ComponentUse> uses, Gradient& gradient,
                                            Arena& scratch) const {
  LstmSums sums{scratch.Array<double>(parameters().size())};
  doppio::Scale(0.0, sums.gradient);
  CuSubVector repair;
  if (!gradient.stats.empty()) {
    const auto rows = static_cast<double>(CountRows(uses));
    repair = scratch.Vector(repair_.size());
    ChooseLstmRepairs(stats()[kSlopes].sums.View(), stats()[kSlopes].count, rule_, repair, rows,
                      gradient.stats[kRepairs].sums.View());
    sums.values = gradient.stats[kValues].sums.View();
    sums.slopes = gradient.stats[kSlopes].sums.View();
    for (Statistic& statistic : gradient.stats) statistic.count += rows;
  }
  for (const ComponentUse& use : uses) AddLstmSums(use.in[0], parameters(), repair, use.out_deriv, use.mask, sums);

  // Natural gradient takes the three rows of the gradient itself as its samples.
  const CuSubMatrix plain = scratch.Matrix(kLstmPeepholes, cells_);
  CopySums(sums.gradient, plain);
  RowTerms samples;
  samples.Add(plain, {});
  const Factor scale =
      Factor{gradient.scale} * samples.Precondition(gradient, 0, Preconditioner::Axis::kCols, plain, scratch);
  AddScaledBy(scale, plain, {gradient.sum.data(), plain.shape()});
}

}  // namespace doppio::nnet3
