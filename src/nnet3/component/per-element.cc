#include "nnet3/component/per-element.h"

#include "base/error.h"
#include "cudamatrix/elementwise.h"
#include "cudamatrix/per-element.h"
#include "io/file.h"
#include "io/script.h"
#include "nnet3/component/summary.h"
#include "nnet3/component/values.h"

namespace doppio::nnet3 {
namespace {

Vector ReadNamedVector(const std::string& file) {
  io::CheckCommandIsAllowed(file);
  return ReadObject<Vector>(file);
}

// Whether a config line names a file of values. If not, it must give `dim`.
bool NamesFile(const Fields& f, std::string_view file_key) {
  if (f.Given(file_key) == f.Given("dim")) Fail("give either 'dim' or '{}'", file_key);
  return f.Given(file_key);
}

}  // namespace

void ElementwiseProductComponent::Record::Declare(Fields& f) {
  f.Add(input_dim, "input-dim", "<InputDim>", "Input dimension").Required().Dimension();
  f.Add(output_dim, "output-dim", "<OutputDim>", "Width of the blocks").Required().Divides(input_dim);
}

ElementwiseProductComponent::ElementwiseProductComponent(const Record& record) : settings_(record) {
  if (record.input_dim == record.output_dim) {
    Fail("input-dim={} must be at least twice output-dim={}", record.input_dim, record.output_dim);
  }
}

void ElementwiseProductComponent::Propagate(const Batch& /*batch*/, ConstCuSubMatrix in, CuSubMatrix out,
                                            Memo& /*memo*/) const {
  const int32_t width = out.cols();
  ConstCuSubMatrix product = in.Cols(0, width);
  for (int32_t col = width; col < in.cols(); col += width, product = out) Multiply(product, in.Cols(col, width), out);
}

void ElementwiseProductComponent::Backprop(const Batch& /*batch*/, const BackpropViews& views,
                                           const Memo& /*memo*/) const {
  const int32_t width = OutputDim();
  for (int32_t own = 0; own < InputDim(); own += width) {
    ConstCuSubMatrix product = views.out_deriv;
    for (int32_t other = 0; other < InputDim(); other += width) {
      if (other == own) continue;
      Multiply(product, views.in.Cols(other, width), views.in_deriv.Cols(own, width));
      product = views.in_deriv.Cols(own, width);
    }
  }
}

FixedVectorComponent::FixedVectorComponent(const Vector& values) : values_(NotEmpty(values)) {}

bool FixedVectorComponent::IsFinite() const { return AllFinite(AsRow(values())); }

std::string FixedVectorComponent::DescribeState() const {
  return DescribeVector(Type() == FixedScaleComponent::kType ? "scales" : "bias", Download(values()));
}

void FixedScaleComponent::Record::Declare(Fields& f) {
  f.Key(file, "scales", "File of scales");
  f.Key(dim, "dim", "Input and output dimension").Dimension();
  f.Key(scale, "scale", "The scale of every element; by default they are random");
  f.Stored(scales, "<Scales>");
}

void FixedScaleComponent::Record::Initialize(const Fields& f, ParameterRandom& random) {
  if (NamesFile(f, "scales")) {
    if (f.Given("scale")) Fail("'scale' has no effect beside 'scales'; remove one of them");
    scales = ReadNamedVector(file);
  } else {
    scales = f.Given("scale") ? Vector(dim, scale) : random.GaussianVector(dim, 0, 1);
  }
}

void FixedScaleComponent::Propagate(const Batch& /*batch*/, ConstCuSubMatrix in, CuSubMatrix out,
                                    Memo& /*memo*/) const {
  ScaleColumns(values(), in, out);
}

void FixedScaleComponent::Backprop(const Batch& /*batch*/, const BackpropViews& views, const Memo& /*memo*/) const {
  ScaleColumns(values(), views.out_deriv, views.in_deriv);
}

void FixedBiasComponent::Record::Declare(Fields& f) {
  f.Key(file, "bias", "File of offsets");
  f.Key(dim, "dim", "Input and output dimension, for random offsets").Dimension();
  f.Stored(bias, "<Bias>");
}

void FixedBiasComponent::Record::Initialize(const Fields& f, ParameterRandom& random) {
  bias = NamesFile(f, "bias") ? ReadNamedVector(file) : random.GaussianVector(dim, 0, 1);
}

void FixedBiasComponent::Propagate(const Batch& /*batch*/, ConstCuSubMatrix in, CuSubMatrix out, Memo& /*memo*/) const {
  Copy(in, out);
  AddScaled(1, Repeated(values(), out.shape()), out);
}

void FixedBiasComponent::Backprop(const Batch& /*batch*/, const BackpropViews& views, const Memo& /*memo*/) const {
  Copy(views.out_deriv, views.in_deriv);
}

}  // namespace doppio::nnet3
