#include "cudamatrix/device/self-test.h"

#include <array>
#include <cmath>

#include "base/context.h"
#include "base/error.h"
#include "base/random.h"
#include "cudamatrix/cu-matrix.h"
#include "cudamatrix/device/kernel-list.h"
#include "cudamatrix/device/strands.h"

namespace doppio::cudamatrix {
namespace {

// Large enough for several blocks and for reductions across them, and no multiple of a warp.
constexpr Shape kShape{11, 19, 44};

class SelfTest {
 public:
  SelfTestResults Run() {
    Elementwise();
    Activations();
    Norm();
    Lstm();
    Sequences();
    Products();
    Denominator();
    Subspaces();
    Replays();
    ProductsInBf16();
    return std::move(results_);
  }

 private:
  CuSubMatrix Noise(Shape shape) {
    Matrix host(static_cast<int32_t>(shape.rows()), shape.cols);
    for (float& value : host.values()) value = random_.Gaussian();
    const CuSubMatrix device = arena_.Matrix(shape);
    Upload(host, device);
    return device;
  }
  CuSubVector Noise(int32_t size) { return {Noise({1, 1, size}).data(), static_cast<size_t>(size)}; }
  CuSums Sums(size_t size) { return arena_.Array<double>(size); }

  RowMask Mask() {
    std::vector<uint8_t> valid(kShape.rows(), 1);
    valid.back() = 0;
    return {arena_.Keep(valid).data(), kShape.sequences, 1};
  }

  void Keep(const char* name, ConstCuSubMatrix result) {
    const Matrix host = Download(result);
    results_.emplace_back(name, DoubleVector(host.values().begin(), host.values().end()));
  }
  void Keep(const char* name, ConstCuSums result) { results_.emplace_back(name, Download(result)); }

  void Elementwise() {
    const CuSubMatrix a = Noise(kShape);
    const CuSubMatrix b = Noise({kShape.frames * 3, kShape.sequences, kShape.cols + 1}).Frames(1, kShape.frames, 3);
    AddScaled(0.5F, a, b.Cols(1, kShape.cols));
    Keep("AddScaled", b);
    const CuSums sums = Sums(kShape.cols);
    AddColumnSums(a, Mask(), sums);
    Keep("AddColumnSums", sums);
    results_.push_back({"Dot", {SumSquares(b, Mask())}});
    DropRandomly(RandomStream(1), 0.3F, false, a, a);
    Keep("DropRandomly", a);
    AddScaledBy({0.5F, {sums.data()}}, b, a);
    Keep("AddScaledBy", a);
    AddScaled(2, b, a.Frames(0, kShape.frames, 0));
    Keep("AddScaled over frames", a);
    DrawFrequencyMask(RandomStream(3), 9, 2, kShape.cols, a);
    Keep("DrawFrequencyMask", a);
  }

  void Activations() {
    for (const Activation activation : {Activation::kRectifier, Activation::kSigmoid, Activation::kTanh,
                                        Activation::kSoftmax, Activation::kLogSoftmax}) {
      const CuSubMatrix y = Noise(kShape);
      Activate(activation, y, y);
      Keep("Activate", y);
      ActivationBackprop(activation, y, Noise(kShape), {}, y);
      Keep("ActivationBackprop", y);
    }
  }

  void Norm() {
    const int32_t dim = kShape.cols;
    const ConstCuSubMatrix in = Noise(kShape);
    const NormBlock block{in, Mask(), true, Noise({1, kShape.sequences, dim})};
    const CuSubMatrix out = Noise(kShape);
    const NormTransform t{Noise(dim), Noise(dim), Noise(dim)};
    const CuSums sums = Sums(6 * static_cast<size_t>(dim));
    const auto part = [&](size_t i) { return sums.subspan(i * dim, dim); };
    ComputeMoments(block, {part(0), part(1), part(2)});
    ApplyNorm(block, t, 0.5F, Noise(kShape), out);
    Keep("ApplyNorm", out);
    ComputeNormDerivSums(block, t.center, out, part(3), part(4));
    NormBackprop(block, {t.center, t.scale, t.offset, t.center, t.scale}, out, out, part(5));
    Keep("NormBackprop", out);
    const NormSettings settings{dim, 1e-3};
    const BatchMoments batch{Sums(dim), Sums(dim), Sums(dim)};
    MeasureTransform(block, {part(0), part(1), part(2)}, settings, batch, {}, {}, t);
    Keep("MeasureTransform", AsRow(t.scale));
    MeasureDerivTerms(block, out, settings, batch, t, Sums(dim), Sums(dim), t.offset, Noise(dim));
    Keep("MeasureDerivTerms", AsRow(t.offset));
    for (size_t i = 0; i < 6; ++i) Keep("the sums of batch normalization", part(i));
  }

  void Lstm() {
    constexpr int32_t kCells = 9;
    const CuSubMatrix in = Noise({kShape.frames, kShape.sequences, kLstmUnits * kCells + kLstmMasks});
    const CuSubMatrix out = Noise({kShape.frames, kShape.sequences, 2 * kCells});
    const CuSubMatrix in_deriv = Noise(in.shape());
    const CuSubVector peepholes = Noise(kLstmPeepholes * kCells);
    const CuSubVector repair = Noise(kLstmUnits * kCells);
    const LstmSums sums{Sums(peepholes.size()), Sums(repair.size()), Sums(repair.size())};
    LstmForward(in, peepholes, out);
    LstmBackprop(in, peepholes, repair, out, in_deriv);
    AddLstmSums(in, peepholes, repair, out, Mask(), sums);
    Keep("LstmForward", out);
    Keep("LstmBackprop", in_deriv);
    for (const CuSums each : {sums.gradient, sums.values, sums.slopes}) Keep("AddLstmSums", each);
  }

  void Sequences() {
    const CuSubMatrix in = Noise(kShape);
    const CuSubMatrix out = Noise(kShape);
    const SpecAugmentRule rule{.frequency = {2, 0.3F}, .time = {2, 0.3F}, .time_warp = 2, .fill_with_mean = true};
    const size_t sequences = kShape.sequences;
    SpecAugment(rule, RandomStream(2), in, Mask(),
                {arena_.Array<SpecAugmentDraws::Sequence>(sequences),
                 arena_.Array<SpecAugmentDraws::Interval>(sequences * rule.IntervalsPerSequence())},
                out);
    Keep("SpecAugment", out);
    const Partners partners(arena_.Array<int32_t>(kShape.rows()).data(), {kShape.frames, kShape.sequences, 1});
    FindPartners(Mask(), partners);
    ReverseSequences(partners, arena_.Keep(std::vector<int32_t>{0, 3, 10}), in, out.Frames(0, 3));
    Keep("ReverseSequences", out);
    std::vector<int32_t> places(kShape.frames, -1);
    places[3] = 1;
    ReverseSequencesBackprop(partners, arena_.Keep(places), out, in);
    Keep("ReverseSequencesBackprop", in);
  }

  void Products() {
    constexpr int32_t kOutputs = 24;
    for (const auto& [stride, step] : {std::pair{1, 2}, {3, 3}, {1, -1}}) {
      const CuSubMatrix x = Noise({3 * kShape.frames + 6, kShape.sequences, kShape.cols});
      const std::array derivs{x.Frames(3, kShape.frames, stride), x.Frames(3 + step, kShape.frames, stride)};
      const std::array<ConstCuSubMatrix, 2> pieces{derivs[0], derivs[1]};
      const CuSubMatrix weights = Noise({1, kOutputs, 2 * kShape.cols});
      const CuSubMatrix y = Noise({kShape.frames, kShape.sequences, kOutputs});
      AffineForward(pieces, weights, Noise(kOutputs), y);
      Keep("AffineForward", y);
      SplicedBackward(y, weights, false, derivs);
      Keep("SplicedBackward", x);
      AddAffineGradient(y, pieces, weights);
      Keep("AddAffineGradient", weights);
    }
    const CuSubMatrix a = Noise({1, 7, 5});
    const CuSubMatrix c = Noise({1, 5, 3});
    Product(2, a, Transpose::kYes, Noise({1, 3, 7}), Transpose::kYes, -1, c);
    Keep("Product", c);
    const ConstCuSubMatrix in = Noise(kShape);
    const CuSubMatrix out = Noise({kShape.frames, kShape.sequences, kOutputs});
    const CuSubMatrix weights = Noise({1, kOutputs, kShape.cols});
    AffineForwardRectified({&in, 1}, weights, Noise(kOutputs), out);
    Keep("AffineForwardRectified", out);
  }

  // The third batch is a replay, with other operands and fewer kernels.
  void Replays() {
    const CuSubMatrix a = Noise({1, 70, 37});
    const CuSubMatrix c = Noise({3, 70, 70});
    for (const int32_t turn : {3, 2, 1}) {
      SideBySide(turn, [&](int64_t i) {
        Product(0.1F * static_cast<float>(turn), a, Transpose::kNo, a, Transpose::kYes, 1,
                c.Frames(static_cast<int32_t>(i), 1));
      });
      if (turn > 1) AddConstant(1, a);
      Product(0.01F, c.Frames(0, 1), Transpose::kNo, c.Frames(1, 1), Transpose::kNo, 1, c.Frames(2, 1));
      Submit("self-test");
    }
    Keep("a replayed graph", c);
  }

  void ProductsInBf16() {
    Context context = CurrentContext();
    context.precision = Precision::kBf16Emulated;
    const ContextScope scope(context);
    const auto rounded = [&](Shape shape) {
      const CuSubMatrix pairs = arena_.Matrix({shape.frames, shape.sequences, shape.cols / 2});
      const CuSubMatrix view(pairs.data(), shape, pairs.frame_stride(), pairs.row_stride(), ElementType::kBf16);
      CopyScaled(1, Noise(shape), view);
      return view;
    };
    const auto keep = [&](const char* name, ConstCuSubMatrix result) {
      const CuSubMatrix floats = arena_.Matrix(result.shape());
      CopyScaled(1, result, floats);
      Keep(name, floats);
    };
    constexpr int32_t kWidth = 48;
    const CuSubMatrix x = rounded({kShape.frames + 1, kShape.sequences, kWidth});
    const std::array derivs{x.Frames(0, kShape.frames), x.Frames(1, kShape.frames)};
    const std::array<ConstCuSubMatrix, 2> pieces{derivs[0], derivs[1]};
    const CuSubMatrix weights = Noise({1, kWidth, 2 * kWidth});
    const CuSubMatrix y = rounded({kShape.frames, kShape.sequences, kWidth});
    AffineForward(pieces, weights, Noise(kWidth), y);
    keep("AffineForward in bf16", y);
    SplicedBackward(y, weights, false, derivs);
    keep("SplicedBackward in bf16", x);
    AddAffineGradient(y, pieces, weights);
    keep("AddAffineGradient in bf16", weights);
  }

  // A ring of states, each with a loop.
  void Denominator() {
    constexpr int32_t kStates = 150;
    std::vector<DenominatorEmission> arcs;
    std::vector<int32_t> pdfs;
    for (int32_t i = 0; i < 2 * kStates; ++i) {
      arcs.push_back({i / 2, (i / 2 + i % 2) % kStates, 0.5F});
      pdfs.push_back(random_.Integer(0, kShape.cols - 2));
    }
    const CuDenominator graph(Vector(kStates, 1.0F / kStates), arcs, pdfs);
    std::vector<int32_t> lengths(kShape.sequences, kShape.frames);
    lengths[1] = 4;
    const CuSums log_probs = Sums(kShape.sequences);
    const CuSubMatrix deriv = Noise(kShape);
    DenominatorForwardBackward(graph.View(), 0.1F, Noise(kShape), arena_.Keep(lengths), log_probs, -1, deriv, arena_);
    Keep("DenominatorForwardBackward", log_probs);
    Keep("DenominatorForwardBackward", deriv);
  }

  void Subspaces() {
    constexpr size_t kRank = 21;
    const Shape shape{1, kRank, kShape.cols};
    const Subspace subspace{.basis = Noise(shape),
                            .moment = Noise(shape),
                            .scalars = const_cast<Subspace::Scalars*>(
                                arena_.Keep(std::vector<Subspace::Scalars>{{.doubtful = true}}).data()),
                            .gram = Sums(kRank * kRank),
                            .eigenvalues = Sums(kRank),
                            .eigenvectors = Sums(kRank * kRank),
                            .rotation = Noise({1, kRank, kRank})};
    SolveSubspaces({&subspace, 1});
    Keep("SolveSubspaces", subspace.eigenvalues);
    Keep("SolveSubspaces", subspace.eigenvectors);
    for (double& value : results_.back().second) value = std::abs(value);  // Their signs are arbitrary.
    RestoreOrthonormality({&subspace, 1});
    Keep("RestoreOrthonormality", subspace.basis);
  }

  Random random_{0};
  Arena arena_;
  SelfTestResults results_;
};

}  // namespace

SelfTestResults RunSelfTest() { return SelfTest().Run(); }

void CompareSelfTests(const SelfTestResults& found, const SelfTestResults& expected) {
  for (size_t i = 0; i < expected.size(); ++i) {
    const auto& [name, reference] = expected[i];
    double difference = 0;
    double norm = 0;
    for (size_t j = 0; j < reference.size(); ++j) {
      difference += std::pow(found[i].second[j] - reference[j], 2);
      norm += std::pow(reference[j], 2);
    }
    const double error = std::sqrt(difference / norm);
    if (!(error <= (std::string_view(name).ends_with("bf16") ? 2e-2 : 1e-4)))
      Fail(ErrorKind::kDevice, "the GPU's result for {} differs from the CPU's by {:.2g} of its norm", name, error);
  }
}

}  // namespace doppio::cudamatrix
