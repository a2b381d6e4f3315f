// cuBLAS is column-major, so it sees each of our matrices transposed, and C = A B is asked of it as C^T = B^T A^T.

#include "cudamatrix/cuda/blas.h"

#include <limits>

#include "cudamatrix/activations.h"
#include "cudamatrix/cuda/blas-calls.h"
#include "cudamatrix/elementwise.h"
#include "cudamatrix/host/packed-weights.h"
#include "cudamatrix/per-element.h"

namespace doppio::cuda {
namespace {

// With fewer sequences than this, a product per frame would leave most of each tile empty.
constexpr int32_t kLeastBatchedRows = 16;

int64_t ElementsIn(int64_t floats, ConstCuSubMatrix view) { return view.is_bf16() ? 2 * floats : floats; }

// The one distance between consecutive rows, or 0 if there is none that cuBLAS would take.
int LeadingDimension(ConstCuSubMatrix view) {
  if (view.rows() == 1) return view.cols();
  const int64_t floats = view.sequences() == 1 ? view.frame_stride() : view.row_stride();
  const bool even = view.frames() == 1 || view.frame_stride() == view.sequences() * floats;
  const int64_t stride = ElementsIn(floats, view);
  return even && stride >= view.cols() && stride <= std::numeric_limits<int>::max() ? static_cast<int>(stride) : 0;
}

ConstCuSubMatrix CopyOf(ConstCuSubMatrix view, ElementType type, Scratch scratch) {
  const CuSubMatrix copy = ScratchMatrix(scratch, view.shape(), type);
  CopyScaled(1, view, copy);
  return copy;
}

// The view itself if it has the type and its rows are evenly spaced, and else a copy.
ConstCuSubMatrix Even(ConstCuSubMatrix view, ElementType type, Scratch scratch) {
  return LeadingDimension(view) != 0 && view.type() == type ? view : CopyOf(view, type, scratch);
}

BlasMatrix Whole(ConstCuSubMatrix view, Transpose op = Transpose::kNo) {
  return {view.data(), view.is_bf16(), LeadingDimension(view), 0, op == Transpose::kYes};
}

BlasMatrix ByFrame(ConstCuSubMatrix view) {
  return {view.data(), view.is_bf16(), LeadingDimension(view.Frames(0, 1)), ElementsIn(view.frame_stride(), view)};
}

void End(Ending ending, CuSubMatrix c) {
  if (!ending.bias.empty()) AddScaled(1, Repeated(ending.bias, c.shape()), c);
  if (ending.rectify) Activate(Activation::kRectifier, c, c);
}

void Run(const Gemm& gemm, Ending ending, CuSubMatrix c) {
  const float* bias = ending.bias.empty() ? nullptr : InType(AsRow(ending.bias), c.type(), Scratch::kBias).data();
  if ((bias != nullptr || ending.rectify) && QueueGemmWithEpilogue(gemm, bias, ending.rectify)) return;
  QueueGemm(gemm);
  End(ending, c);
}

void Multiply(Precision precision, ElementType type, float alpha, ConstCuSubMatrix a, Transpose op_a,
              ConstCuSubMatrix b, Transpose op_b, float beta, CuSubMatrix c, Ending ending) {
  if (c.empty()) return;
  if (a.empty()) {
    beta == 0 ? Fill(0, cudamatrix::AsFloats(c)) : CopyScaled(beta, c, c);
    return End(ending, c);
  }
  a = Even(a, type, Scratch::kFirstOperand);
  b = Even(b, type, Scratch::kSecondOperand);
  const bool direct = LeadingDimension(c) != 0 && (type == ElementType::kBf16 || !c.is_bf16());
  const CuSubMatrix result = direct ? c : ScratchMatrix(Scratch::kResult, c.shape());
  if (beta != 0 && !direct) CopyScaled(1, c, result);
  const auto depth = static_cast<int>(op_a == Transpose::kYes ? a.rows() : a.cols());
  Run({precision, c.cols(), static_cast<int>(c.rows()), depth, 1, alpha, beta, Whole(b, op_b), Whole(a, op_a),
       Whole(result)},
      ending, result);
  if (!direct) CopyScaled(1, result, c);
}

}  // namespace

ConstCuSubMatrix InType(ConstCuSubMatrix view, ElementType type, Scratch scratch) {
  using cudamatrix::PackedWeights;
  if (view.type() == type) return view;
  if (!PackedWeights::Keeps(view)) return CopyOf(view, type, scratch);
  const int64_t offset = view.data() - PackedWeights::CurrentUse().parameters.data();
  if ((offset | view.row_stride() | view.frame_stride()) % 2 != 0) return CopyOf(view, type, scratch);
  return {PackedWeights::InBf16() + offset / 2, view.shape(), view.frame_stride() / 2, view.row_stride() / 2, type};
}

void MultiplyRows(Precision precision, float alpha, ConstCuSubMatrix a, ConstCuSubMatrix b, Transpose op_b, float beta,
                  CuSubMatrix c, Ending ending) {
  // Subsampled and broadcast frames are read in place, as a batch of one product per frame.
  const BlasMatrix in = ByFrame(a);
  const BlasMatrix out = ByFrame(c);
  const bool batched = !a.empty() && !c.empty() && (LeadingDimension(a) == 0 || LeadingDimension(c) == 0) &&
                       a.shape() == Shape{c.frames(), c.sequences(), a.cols()} && c.sequences() >= kLeastBatchedRows &&
                       in.ld != 0 && out.ld != 0 && in.batch_stride >= 0 &&
                       out.batch_stride >= int64_t{c.sequences()} * out.ld && a.type() == b.type() &&
                       (b.is_bf16() || !c.is_bf16());
  if (!batched) return Multiply(precision, b.type(), alpha, a, Transpose::kNo, b, op_b, beta, c, ending);
  b = Even(b, b.type(), Scratch::kSecondOperand);
  Run({precision, c.cols(), c.sequences(), a.cols(), c.frames(), alpha, beta, Whole(b, op_b), in, out}, ending, c);
}

void MultiplyTransposed(Precision precision, float alpha, ConstCuSubMatrix a, ConstCuSubMatrix b, Transpose op_b,
                        float beta, CuSubMatrix c) {
  Multiply(precision, a.type(), alpha, a, Transpose::kYes, b, op_b, beta, c, {});
}

}  // namespace doppio::cuda
