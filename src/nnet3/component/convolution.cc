#include "nnet3/component/convolution.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>

#include "base/error.h"
#include "base/text.h"
#include "io/file.h"
#include "io/script.h"
#include "nnet3/component/values.h"

namespace doppio::nnet3 {
namespace {

using TimeHeight = TimeHeightConvolutionComponent;

template <typename T>
bool IsAscending(const std::vector<T>& list) {
  return !list.empty() && std::adjacent_find(list.begin(), list.end(), std::greater_equal<>()) == list.end();
}

std::vector<int32_t> ParseIntegers(std::string_view key, std::string_view text) {
  std::vector<int32_t> numbers;
  for (const std::string_view item : Split(text, ',')) {
    const std::optional<int32_t> number = ParseNumber<int32_t>(Trim(item));
    if (!number) Fail("{} has '{}' where an integer is expected", key, Printable(item));
    numbers.push_back(*number);
  }
  return numbers;
}

std::vector<std::pair<int32_t, int32_t>> OffsetsFromConfig(const TimeHeight::Record& record, const Fields& f) {
  std::vector<std::pair<int32_t, int32_t>> pairs;
  if (f.Given("offsets") == f.Given("time-offsets") || f.Given("offsets") == f.Given("height-offsets")) {
    Fail("give either 'offsets', or 'time-offsets' and 'height-offsets'");
  }
  for (const std::string_view item : Split(record.offsets_text, ';')) {
    const std::vector<int32_t> pair = ParseIntegers("offsets", item);
    if (pair.size() != 2) Fail("offsets has '{}' where a time and a height are expected, as in -1,0", Printable(item));
    pairs.emplace_back(pair[0], pair[1]);
  }
  CheckedDim("the list of time and height offsets", std::ssize(record.time_offsets), std::ssize(record.height_offsets));
  for (const int32_t time : record.time_offsets) {
    for (const int32_t height : record.height_offsets) pairs.emplace_back(time, height);
  }
  std::sort(pairs.begin(), pairs.end());
  return pairs;
}

void CheckOffsets(const TimeHeight::Record& record) {
  if (!IsAscending(record.offsets.pairs)) Fail("the offsets must be distinct and sorted, and at least one");
  const std::vector<int32_t> times = record.offsets.Times();
  if (times.front() < -kMaxTimeOffset || times.back() > kMaxTimeOffset) {
    Fail("a time offset is beyond the limit of {} frames", kMaxTimeOffset);
  }
  for (const auto& [time, height] : record.offsets.pairs) {
    if (height < -kMaxDim || height > kMaxDim) Fail("the height offset {} is beyond the limit of {}", height, kMaxDim);
  }
  const std::vector<int32_t>& required = record.required_times;
  if (!IsAscending(required) || !std::includes(times.begin(), times.end(), required.begin(), required.end())) {
    Fail("required-time-offsets={} must be a sorted, non-empty subset of the time offsets {}", Join(required, ","),
         Join(times, ","));
  }
}

PatchFamily::Geometry GeometryOf(const TimeHeight::Record& record) {
  CheckOffsets(record);
  const auto& pairs = record.offsets.pairs;
  const std::vector<int32_t> times = record.offsets.Times();
  record.ExpectSize(record.filters_out, record.filters_in * std::ssize(pairs));
  const int32_t input_dim = CheckedDim("the input", record.height_in, record.filters_in);
  CheckedDim("the input at all time offsets", std::ssize(times), input_dim);
  CheckedDim("the output", record.height_out, record.filters_out);
  CheckedDim("the list of every height's offsets", record.height_out, std::ssize(pairs));

  std::vector<Patch> patches = EmptyPatches(record.height_out);
  std::vector<bool> used(pairs.size());
  for (int32_t h = 0; h < record.height_out; ++h) {
    bool sees_input = false;
    for (size_t k = 0; k < pairs.size(); ++k) {
      const int64_t height = int64_t{h} * record.height_subsample + pairs[k].second;
      const int64_t time = std::lower_bound(times.begin(), times.end(), pairs[k].first) - times.begin();
      const bool inside = height >= 0 && height < record.height_in;
      patches[h].Add(inside ? static_cast<int32_t>(time * input_dim + height * record.filters_in) : Patch::kZeros,
                     record.filters_in);
      used[k] = used[k] || inside;
      sees_input |=
          inside && std::binary_search(record.required_times.begin(), record.required_times.end(), pairs[k].first);
    }
    if (!sees_input) Fail("output height {} sees nothing of the {} input heights", h, record.height_in);
  }
  for (size_t k = 0; k < pairs.size(); ++k) {
    if (!used[k]) Fail("the height offset {} lies outside the input for every output height", pairs[k].second);
  }
  return {input_dim, record.filters_out, std::move(patches)};
}

int32_t Positions(char name, ConvolutionComponent::Record::Axis axis) {
  if (axis.filter > axis.dim || (axis.dim - axis.filter) % axis.step != 0) {
    Fail("filt-{0}-dim={1} in steps of {2} does not fit input-{0}-dim={3} exactly", name, axis.filter, axis.step,
         axis.dim);
  }
  return 1 + (axis.dim - axis.filter) / axis.step;
}

int32_t FilterSize(const ConvolutionComponent::Record& record) {
  return CheckedDim("a filter", CheckedDim("a filter", record.x.filter, record.y.filter), record.z_dim);
}

PatchFamily::Geometry GeometryOf(const ConvolutionComponent::Record& record) {
  const int32_t input_dim = CheckedDim("the input", CheckedDim("the input", record.x.dim, record.y.dim), record.z_dim);
  const int32_t across = Positions('y', record.y);
  const int32_t positions = Positions('x', record.x) * across;
  record.ExpectSize(record.weights.rows(), FilterSize(record));
  CheckedDim("the output", positions, record.weights.rows());
  CheckedDim("the list of all patches", positions, FilterSize(record));
  std::vector<Patch> patches = EmptyPatches(positions);
  for (int32_t p = 0; p < positions; ++p) {
    for (int32_t i = 0; i < FilterSize(record); ++i) {
      const int32_t x = p / across * record.x.step + i / record.z_dim / record.y.filter;
      const int32_t y = p % across * record.y.step + i / record.z_dim % record.y.filter;
      const int32_t z = i % record.z_dim;
      const int32_t within = record.z_fastest != 0 ? y * record.z_dim + z : z * record.y.dim + y;
      patches[p].Add(x * record.y.dim * record.z_dim + within, 1);
    }
  }
  return {input_dim, record.weights.rows(), std::move(patches)};
}

}  // namespace

std::vector<int32_t> TimeHeight::Offsets::Times() const {
  std::vector<int32_t> times;
  for (const auto& [time, height] : pairs) {
    if (times.empty() || times.back() != time) times.push_back(time);
  }
  return times;
}

void TimeHeight::Record::Declare(Fields& f) {
  learning.Declare(f);
  f.Marker("<Model>");
  f.Marker("<ConvolutionModel>");
  f.Add(filters_in, "num-filters-in", "<NumFiltersIn>", "Input columns per height").Required().Dimension();
  f.Add(filters_out, "num-filters-out", "<NumFiltersOut>", "Output columns per height").Required().Dimension();
  f.Add(height_in, "height-in", "<HeightIn>", "Heights of the input").Required().Dimension();
  f.Add(height_out, "height-out", "<HeightOut>", "Heights of the output").Required().Dimension();
  f.Add(height_subsample, "height-subsample-out", "<HeightSubsampleOut>", "Input heights per output height")
      .Dimension();
  f.Key(time_offsets, "time-offsets", "The frames that are read, relative to the output's");
  f.Key(height_offsets, "height-offsets", "The heights that are read at each of them");
  f.Key(offsets_text, "offsets", "In place of those two: pairs of a time and a height, as in -1,0;0,0;0,1");
  f.Key(required_text, "required-time-offsets", "Those that must be computable; by default all");
  f.Stored(offsets, "<Offsets>");
  f.Stored(required_times, "<RequiredTimeOffsets>");
  f.Marker("</ConvolutionModel>");
  DeclareDeviations(f);
  f.Key(init_unit, "init-unit", "Start with the identity at offset 0,0 and zeros elsewhere");
  f.Stored(weights, "<LinearParams>");
  f.Stored(bias, "<BiasParams>");
  f.Add(max_memory_mb, "max-memory-mb", "<MaxMemoryMb>", "Has no effect, since no patch is copied");
  f.Add(use_natural_gradient, "use-natural-gradient", "<UseNaturalGradient>", "Otherwise the plain gradient is used");
  f.Add(minibatches_history, "num-minibatches-history", "<NumMinibatchesHistory>",
        "Minibatches that natural gradient remembers")
      .AtLeast(1);
  f.Add(in.alpha, "alpha-in", "<AlphaInOut>", "Natural gradient's smoothing on the input").AtLeast(0);
  f.Add(out.alpha, "alpha-out", Fields::kSameToken, "Natural gradient's smoothing on the output").AtLeast(0);
  f.Add(in.rank, "rank-in", "<RankInOut>", "Natural gradient's rank on the input; by default min(80, half of it)");
  f.Add(out.rank, "rank-out", Fields::kSameToken, "Its rank on the output; by default min(80, half of it)");
}

void TimeHeight::Record::Initialize(const Fields& f, ParameterRandom& random) {
  offsets.pairs = OffsetsFromConfig(*this, f);
  const bool all_required = required_text.empty() || required_text == "undef";
  required_times = all_required ? offsets.Times() : ParseIntegers("required-time-offsets", required_text);
  CheckOffsets(*this);
  const int64_t cols = filters_in * std::ssize(offsets.pairs);
  if (init_unit) {
    const auto centre = std::find(offsets.pairs.begin(), offsets.pairs.end(), std::pair(0, 0));
    if (filters_in != filters_out || centre == offsets.pairs.end()) {
      Fail("init-unit needs as many output filters as input filters, and the offset 0,0");
    }
    weights = NewWeights(filters_out, cols);
    const auto first = static_cast<int32_t>(centre - offsets.pairs.begin()) * filters_in;
    for (int32_t i = 0; i < filters_in; ++i) weights(i, first + i) = 1;
    bias = random.GaussianVector(filters_out, 0, bias_stddev);
  } else {
    Draw(filters_out, cols, random);
  }
  if (in.rank <= 0) in.rank = std::min(80, (weights.cols() + 2) / 2);
  if (out.rank <= 0) out.rank = std::min(80, (filters_out + 1) / 2);
}

TimeHeight::TimeHeightConvolutionComponent(Record record)
    : ComponentType(record, GeometryOf(record)), settings_(std::move(record)) {
  settings_.weights = {};
}

TimeHeight::Record TimeHeight::ToRecord() const {
  Record record = settings_;
  StoreIn(record);
  return record;
}

std::string TimeHeight::DescribeState() const {
  std::vector<std::string> pairs;
  for (const auto& [time, height] : settings_.offsets.pairs) pairs.push_back(fmt::format("{},{}", time, height));
  return fmt::format(" num-filters-in={}, num-filters-out={}, height-in={}, height-out={}, height-subsample-out={}",
                     settings_.filters_in, settings_.filters_out, settings_.height_in, settings_.height_out,
                     settings_.height_subsample) +
         fmt::format(", {{time,height}}-offsets=[{}], required-time-offsets=[{}]", Join(pairs, " "),
                     Join(settings_.required_times, ",")) +
         DescribeDims() + DescribeParameters("filter-params", "bias-params") +
         fmt::format(", num-params={}, max-memory-mb={:g}, use-natural-gradient={:d}", parameters().size(),
                     settings_.max_memory_mb, settings_.use_natural_gradient);
}

InputPattern TimeHeight::Pattern() const {
  InputPattern pattern{settings_.offsets.Times()};
  std::set_difference(pattern.offsets.begin(), pattern.offsets.end(), settings_.required_times.begin(),
                      settings_.required_times.end(), std::back_inserter(pattern.optional_offsets));
  return pattern;
}

std::vector<Preconditioner> TimeHeight::MakePreconditioners() const {
  if (!settings_.use_natural_gradient || learning().is_gradient) return {};
  // Every call has the same number of samples, so a history in minibatches is one in samples: exp(-N / S) = 1 - 1 / K.
  const auto with_history = [&](NaturalGradientOptions options, int32_t samples) {
    options.num_samples_history = static_cast<float>(-samples / std::log1p(-1.0 / settings_.minibatches_history));
    return options;
  };
  const int32_t rows = weight_shape().sequences;
  const int32_t cols = weight_shape().cols + 1;
  return {Preconditioner(cols, with_history(settings_.in, rows)),
          Preconditioner(rows, with_history(settings_.out, cols))};
}

void ConvolutionComponent::Record::Declare(Fields& f) {
  bias_stddev = 1;
  learning.Declare(f);
  f.Add(x.dim, "input-x-dim", "<InputXDim>", "Size of the input along x").Required().Dimension();
  f.Add(y.dim, "input-y-dim", "<InputYDim>", "Along y").Required().Dimension();
  f.Add(z_dim, "input-z-dim", "<InputZDim>", "Along z").Required().Dimension();
  f.Add(x.filter, "filt-x-dim", "<FiltXDim>", "Size of a filter along x").Required().Dimension();
  f.Add(y.filter, "filt-y-dim", "<FiltYDim>", "Along y").Required().Dimension();
  f.Add(x.step, "filt-x-step", "<FiltXStep>", "Distance between patches along x").Required().Dimension();
  f.Add(y.step, "filt-y-step", "<FiltYStep>", "Along y").Required().Dimension();
  f.Key(order, "input-vectorization-order", "The input's axes, fastest first: zyx or yzx").OneOf({"zyx", "yzx"});
  f.Stored(z_fastest, "<InputVectorization>").Between(0, 1);
  f.Key(filters, "num-filters", "Output columns per patch").Dimension();
  f.Key(matrix_file, "matrix", "In place of that, a file of filters with the bias as its last column");
  DeclareDeviations(f);
  f.Stored(weights, "<FilterParams>");
  f.Stored(bias, "<BiasParams>");
  f.Stored(learning.is_gradient, "<IsGradient>").Late();
}

void ConvolutionComponent::Record::Initialize(const Fields& f, ParameterRandom& random) {
  z_fastest = order == "zyx" ? 1 : 0;
  if (f.Given("matrix") == f.Given("num-filters")) Fail("give either 'num-filters' or 'matrix'");
  if (f.Given("num-filters")) return Draw(filters, FilterSize(*this), random);
  io::CheckCommandIsAllowed(matrix_file);
  const Matrix file = ReadMatrix(matrix_file);
  if (file.cols() != FilterSize(*this) + 1) {
    Fail("{} has {} columns, but a filter and its bias take {}", matrix_file, file.cols(), FilterSize(*this) + 1);
  }
  SplitOffBias(file, weights, bias);
}

ConvolutionComponent::ConvolutionComponent(Record record)
    : ComponentType(record, GeometryOf(record)), settings_(std::move(record)) {
  settings_.weights = {};
}

ConvolutionComponent::Record ConvolutionComponent::ToRecord() const {
  Record record = settings_;
  StoreIn(record);
  return record;
}

std::string ConvolutionComponent::DescribeState() const {
  return fmt::format(", num-filters={}", OutputDim() / NumPatches()) +
         DescribeParameters("filter-params", "bias-params");
}

}  // namespace doppio::nnet3
