#include "nnet3/component/gru.h"

#include <cmath>
#include <limits>

#include "base/error.h"
#include "cudamatrix/activations.h"
#include "cudamatrix/elementwise.h"
#include "cudamatrix/per-element.h"
#include "cudamatrix/products.h"
#include "nnet3/component/row-terms.h"
#include "nnet3/component/summary.h"
#include "nnet3/component/values.h"

namespace doppio::nnet3 {

void GruRecord::DeclareHead(Fields& f) {
  learning.Declare(f);
  f.Add(cell_dim, "cell-dim", "<CellDim>", "Number of cells").Required().Between(1, kMaxDim >> 3);
}

void GruRecord::DeclareStats(Fields& f) {
  f.Stored(value_avg, "<ValueAvg>");
  f.Stored(deriv_avg, "<DerivAvg>");
  f.Stored(repair_total, "<SelfRepairTotal>");
  f.Stored(count, "<Count>");
  f.Add(repair_threshold, "self-repair-threshold", "<SelfRepairThreshold>",
        "Repair cells whose mean slope is below this")
      .Between(0, 1);
  f.Add(repair_scale, "self-repair-scale", "<SelfRepairScale>", "Strength of self-repair").Between(0, 0.1);
  f.Add(alpha, "alpha", "<Alpha>", "Smoothing of natural gradient").AtLeast(0);
}

GruFamily::GruFamily(const GruRecord& record, const Vector& parameters, int32_t reset_dim)
    : ComponentWithMemo(record.learning, parameters), settings_(record), reset_dim_(reset_dim) {
  stats().emplace_back(cells(), Converted<double>(record.value_avg), record.count);
  stats().emplace_back(cells(), Converted<double>(record.deriv_avg), record.count);
  stats().push_back(Statistic::OfSums(1, {record.repair_total}, 0));
}

GruRecord GruFamily::Settings() const {
  GruRecord record = settings_;
  record.learning = learning();
  record.value_avg = Converted<float>(stats()[kValues].Means());
  record.deriv_avg = Converted<float>(stats()[kSlopes].Means());
  record.repair_total = stats()[kRepairs].Means()[0];
  record.count = stats()[kValues].count;
  return record;
}

std::string GruFamily::DescribeState() const {
  const GruRecord record = Settings();
  std::string text =
      DescribeRms("w_h", Download(parameters())) +
      fmt::format(", self-repair-threshold={:g}, self-repair-scale={:g}", record.repair_threshold, record.repair_scale);
  if (record.count <= 0) return text;
  return text + fmt::format(", count={:.3g}, self-repaired-proportion={:g}, value-avg={}, deriv-avg={}", record.count,
                            record.repair_total / (record.count * record.cell_dim),
                            Summarize(Converted<double>(record.value_avg)),
                            Summarize(Converted<double>(record.deriv_avg)));
}

GruFamily::Memo GruFamily::ReserveMemo(const Batch& batch, Arena& arena) const {
  return {arena.Matrix(batch.OutputShape(reset_dim_))};
}

void GruFamily::ComputeH(ConstCuSubMatrix in, CuSubMatrix work, CuSubMatrix h) const {
  RecurrentTerm(in, work, h);
  AddScaled(1, Split(in).a, h);
  Activate(Activation::kTanh, h, h);
}

void GruFamily::Propagate(const Batch& /*batch*/, ConstCuSubMatrix in, CuSubMatrix out, Memo& memo) const {
  ComputeH(in, memo.work, out.Cols(0, cells()));
  UpdateGruCell(Split(in), out);
}

void GruFamily::Backprop(const Batch& /*batch*/, const BackpropViews& views, const Memo& /*memo*/) const {
  GruCellBackprop(Split(views.in), views.out.Cols(0, cells()), views.out_deriv, Split(views.in_deriv));
  RecurrentBackprop(views.in, views.in_deriv);
}

void GruFamily::StoreStatsAndRepair(std::span<const Rows> all, double count, Gradient& gradient, Arena& scratch) const {
  const CuSums slopes = scratch.Array<double>(cells());
  doppio::Scale(0.0, slopes);
  for (const Rows& rows : all) {
    AddColumnSums(rows.h, rows.mask, gradient.stats[kValues].sums.View());
    AddSlopeSums(Activation::kTanh, rows.h, rows.mask, slopes);
  }
  Axpby(1.0, slopes, 1.0, gradient.stats[kSlopes].sums.View());
  gradient.stats[kValues].count += count;
  gradient.stats[kSlopes].count += count;

  const CuSubVector repair = scratch.Vector(cells());
  const RepairRule rule{cells(), count * settings_.repair_threshold, std::numeric_limits<double>::infinity(),
                        2 * settings_.repair_scale};
  ChooseRepairs(slopes, rule, repair, gradient.stats[kRepairs].sums.View());
  for (const Rows& rows : all) {
    RepairTanh(repair, rows.h, rows.a_deriv);
    ZeroPadding(rows.mask, rows.a_deriv);
  }
}

void GruFamily::AddGradient(std::span<const ComponentUse> uses, Gradient& gradient, Arena& scratch) const {
  std::vector<Rows> all;
  for (const ComponentUse& use : uses) {
    const ConstCuSubMatrix in = use.in[0];
    const auto matrix = [&](int32_t cols) { return scratch.Matrix({in.frames(), in.sequences(), cols}); };
    const Rows& rows = all.emplace_back(Rows{in, matrix(reset_dim_), matrix(cells()), matrix(cells()), use.mask});
    const CuSubMatrix unused = matrix(cells());
    ComputeH(in, rows.work, rows.h);
    GruCellBackprop(Split(in), rows.h, use.out_deriv, {unused, rows.a_deriv, unused});
  }
  if (!gradient.stats.empty() && gradient.repairs) {
    StoreStatsAndRepair(all, static_cast<double>(CountRows(uses)), gradient, scratch);
  }
  AddRecurrentGradient(all, gradient, scratch);
}

void GruNonlinearityComponent::Record::Declare(Fields& f) {
  DeclareHead(f);
  f.Add(recurrent_dim, "recurrent-dim", "<RecurrentDim>", "Dimension of the projected state, at most cell-dim")
      .DefaultsTo(cell_dim)
      .Dimension();
  f.Key(param_stddev, "param-stddev", "Deviation of the initial weights; by default 1 / sqrt(cell-dim)").AtLeast(0);
  f.Stored(weights, "<w_h>");
  DeclareStats(f);
  f.Add(rank_in, "rank-in", "<RankInOut>", "Rank of natural gradient on the input side").Positive();
  f.Add(rank_out, "rank-out", Fields::kSameToken, "Rank of natural gradient on the output side").Positive();
  f.Add(update_period, "update-period", "<UpdatePeriod>", "Minibatches between updates of natural gradient").Positive();
}

void GruNonlinearityComponent::Record::Initialize(const Fields& f, ParameterRandom& random) {
  if (!f.Given("param-stddev")) param_stddev = 1 / std::sqrt(static_cast<float>(cell_dim));
  weights = random.GaussianMatrix(cell_dim, recurrent_dim, param_stddev);
}

GruNonlinearityComponent::GruNonlinearityComponent(const Record& record)
    : ComponentType(record, Converted<float>(record.weights.values()), record.recurrent_dim),
      in_{.rank = record.rank_in, .alpha = record.alpha, .update_period = record.update_period},
      out_{.rank = record.rank_out, .alpha = record.alpha, .update_period = record.update_period} {
  if (reset_dim() > cells()) Fail("recurrent-dim={} must be at most cell-dim={}", reset_dim(), cells());
  if (record.weights.rows() != cells() || record.weights.cols() != reset_dim()) {
    Fail("<w_h> is {} x {}, but must be {} x {}", record.weights.rows(), record.weights.cols(), cells(), reset_dim());
  }
}

GruNonlinearityComponent::Record GruNonlinearityComponent::ToRecord() const {
  return {Settings(), reset_dim(), Download(weights()), in_.rank, out_.rank, in_.update_period};
}

std::vector<Preconditioner> GruNonlinearityComponent::MakePreconditioners() const {
  if (learning().is_gradient) return {};
  return {Preconditioner(reset_dim(), in_), Preconditioner(cells(), out_)};
}

void GruNonlinearityComponent::RecurrentTerm(ConstCuSubMatrix in, CuSubMatrix work, CuSubMatrix term) const {
  Multiply(in.Cols(cells(), reset_dim()), in.Cols(StateCol(), reset_dim()), work);
  const ConstCuSubMatrix gated = work;
  AffineForward({&gated, 1}, weights(), {}, term);
}

void GruNonlinearityComponent::RecurrentBackprop(ConstCuSubMatrix in, CuSubMatrix in_deriv) const {
  const CuSubMatrix r_deriv = in_deriv.Cols(cells(), reset_dim());  // At first that of r s'.
  const CuSubMatrix state_deriv = in_deriv.Cols(StateCol(), reset_dim());
  AffineBackward(Split(in_deriv).a, weights(), false, r_deriv);
  (reset_dim() == cells() ? AddProduct : Multiply)(r_deriv, in.Cols(cells(), reset_dim()), state_deriv);
  Multiply(r_deriv, in.Cols(StateCol(), reset_dim()), r_deriv);
}

void GruNonlinearityComponent::AddRecurrentGradient(std::span<const Rows> all, Gradient& gradient,
                                                    Arena& scratch) const {
  const CuSubMatrix plain = scratch.Matrix(weights().shape());
  Fill(0, plain);
  RowTerms inputs;
  RowTerms derivs;
  for (const Rows& rows : all) {
    const ConstCuSubMatrix gated = rows.work;
    AddAffineGradient(rows.a_deriv, {&gated, 1}, plain);
    inputs.Add(gated, rows.mask);
    derivs.Add(rows.a_deriv, rows.mask);
  }
  Factor scale = Factor{gradient.scale} * inputs.Precondition(gradient, 0, Preconditioner::Axis::kCols, plain, scratch);
  scale = scale * derivs.Precondition(gradient, 1, Preconditioner::Axis::kRows, plain, scratch);
  AddScaledBy(scale, plain, {gradient.sum.data(), plain.shape()});
}

void OutputGruNonlinearityComponent::Record::Declare(Fields& f) {
  DeclareHead(f);
  f.Key(param_mean, "param-mean", "Mean of the initial weights");
  f.Key(param_stddev, "param-stddev", "Deviation of the initial weights").AtLeast(0);
  f.Stored(weights, "<w_h>");
  DeclareStats(f);
  f.Add(rank, "rank", "<Rank>", "Rank of natural gradient").Positive();
  f.Add(update_period, "update-period", "<UpdatePeriod>", "Minibatches between updates of natural gradient").Positive();
}

void OutputGruNonlinearityComponent::Record::Initialize(const Fields& /*f*/, ParameterRandom& random) {
  weights = random.GaussianVector(cell_dim, param_mean, param_stddev);
}

OutputGruNonlinearityComponent::OutputGruNonlinearityComponent(const Record& record)
    : ComponentType(record, record.weights, 0),
      natural_{.rank = record.rank, .alpha = record.alpha, .update_period = record.update_period} {
  if (std::ssize(record.weights) != cells()) Fail("<w_h> has {} values for {} cells", record.weights.size(), cells());
}

OutputGruNonlinearityComponent::Record OutputGruNonlinearityComponent::ToRecord() const {
  return {Settings(), Download(parameters()), natural_.rank, natural_.update_period};
}

std::vector<Preconditioner> OutputGruNonlinearityComponent::MakePreconditioners() const {
  if (learning().is_gradient) return {};
  return {Preconditioner(cells(), natural_)};
}

void OutputGruNonlinearityComponent::RecurrentTerm(ConstCuSubMatrix in, CuSubMatrix /*work*/, CuSubMatrix term) const {
  ScaleColumns(parameters(), Split(in).before, term);
}

void OutputGruNonlinearityComponent::RecurrentBackprop(ConstCuSubMatrix /*in*/, CuSubMatrix in_deriv) const {
  const GruInput<float> deriv = Split(in_deriv);
  AddProduct(deriv.a, Repeated(parameters(), deriv.a.shape()), deriv.before);
}

void OutputGruNonlinearityComponent::AddRecurrentGradient(std::span<const Rows> all, Gradient& gradient,
                                                          Arena& scratch) const {
  RowTerms terms;
  for (const Rows& rows : all) terms.AddProduct(Split(rows.in).before, rows.a_deriv, rows.mask, scratch);
  terms.AddSumTo(gradient, 0, gradient.sum, scratch);
}

}  // namespace doppio::nnet3
