// Every kernel, with its number of parameters. The public function of that name is generated from this list, and calls
// the one in doppio::cpu or doppio::cuda, so a kernel that lacks either version, or its line here, does not link.
// An overload also gives a name of its own and its type.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "cudamatrix/activations.h"
#include "cudamatrix/attention.h"
#include "cudamatrix/clipping.h"
#include "cudamatrix/column-groups.h"
#include "cudamatrix/dropout.h"
#include "cudamatrix/elementwise.h"
#include "cudamatrix/epilogue.h"
#include "cudamatrix/gru.h"
#include "cudamatrix/lf-mmi.h"
#include "cudamatrix/lstm.h"
#include "cudamatrix/norm-block.h"
#include "cudamatrix/norm-coefficients.h"
#include "cudamatrix/numerators.h"
#include "cudamatrix/patches.h"
#include "cudamatrix/per-element.h"
#include "cudamatrix/pooling.h"
#include "cudamatrix/products.h"
#include "cudamatrix/reverse.h"
#include "cudamatrix/spec-augment.h"
#include "cudamatrix/subspace.h"
#include "cudamatrix/targets.h"

// clang-format off
#define DOPPIO_KERNELS(KERNEL, OVERLOAD) \
  /* activations.h */ \
  KERNEL(Activate, 3) \
  KERNEL(ActivationBackprop, 5) \
  KERNEL(AddSlopeSums, 4) \
  KERNEL(ChooseRepairs, 4) \
  KERNEL(NormalizeRows, 3) \
  KERNEL(NormalizeRowsBackprop, 4) \
  /* attention.h */ \
  KERNEL(Attend, 4) \
  KERNEL(AttendBackprop, 6) \
  KERNEL(AddEntropies, 4) \
  /* clipping.h */ \
  KERNEL(JudgeTruncation, 4) \
  KERNEL(Clamp, 3) \
  KERNEL(Excess, 3) \
  KERNEL(AddRowNorms, 3) \
  KERNEL(ChooseClipRepair, 4) \
  KERNEL(FindRatio, 3) \
  /* column-groups.h */ \
  KERNEL(ReduceGroups, 5) \
  KERNEL(ReduceGroupsBackprop, 7) \
  /* dropout.h */ \
  KERNEL(DropRandomly, 5) \
  KERNEL(DrawGateMask, 4) \
  KERNEL(DrawDropoutMask, 5) \
  KERNEL(DrawFrequencyMask, 5) \
  KERNEL(DrawTimeMask, 4) \
  KERNEL(MaskRows, 3) \
  /* elementwise.h */ \
  KERNEL(Fill, 2) \
  KERNEL(AddConstant, 2) \
  KERNEL(Copy, 2) \
  KERNEL(CopyScaled, 3) \
  KERNEL(AddScaled, 3) \
  KERNEL(Multiply, 3) \
  KERNEL(GatherColumns, 3) \
  KERNEL(ZeroPadding, 2) \
  KERNEL(AddColumnSums, 3) \
  KERNEL(AddColumnSquares, 3) \
  KERNEL(AddTrace, 2) \
  KERNEL(AddSum, 2) \
  OVERLOAD(AddDot, 4, AddMatrixDot, void(ConstCuSubMatrix, ConstCuSubMatrix, RowMask, CuSums)) \
  OVERLOAD(AddDot, 3, AddVectorDot, void(ConstCuSubVector, ConstCuSubVector, CuSums)) \
  OVERLOAD(Axpby, 4, AxpbyVector, void(float, ConstCuSubVector, float, CuSubVector)) \
  OVERLOAD(Axpby, 4, AxpbySums, void(double, ConstCuSums, double, CuSums)) \
  OVERLOAD(Scale, 2, ScaleVector, void(float, CuSubVector)) \
  OVERLOAD(Scale, 2, ScaleSums, void(double, CuSums)) \
  KERNEL(CopySums, 2) \
  KERNEL(AddAndMeasure, 4) \
  KERNEL(AddAndScale, 4) \
  /* epilogue.h */ \
  KERNEL(AffineForwardThen, 5) \
  /* gru.h */ \
  KERNEL(UpdateGruCell, 2) \
  KERNEL(GruCellBackprop, 4) \
  KERNEL(RepairTanh, 3) \
  /* lf-mmi.h */ \
  KERNEL(DenominatorForwardBackward, 8) \
  KERNEL(GatherSelected, 3) \
  KERNEL(AddSelected, 5) \
  KERNEL(RegularizeChainDeriv, 5) \
  /* lstm.h */ \
  KERNEL(LstmForward, 3) \
  KERNEL(LstmBackprop, 5) \
  KERNEL(AddLstmSums, 6) \
  KERNEL(ChooseLstmRepairs, 6) \
  /* norm-block.h */ \
  KERNEL(ComputeMoments, 2) \
  KERNEL(ApplyNorm, 5) \
  KERNEL(ComputeNormDerivSums, 5) \
  KERNEL(NormBackprop, 5) \
  /* norm-coefficients.h */ \
  KERNEL(PoolMoments, 3) \
  KERNEL(TrainingTransform, 5) \
  KERNEL(TestTransform, 3) \
  KERNEL(TrainingDerivTerms, 8) \
  KERNEL(MeasureTransform, 7) \
  KERNEL(MeasureDerivTerms, 9) \
  KERNEL(AccumulateMoments, 7) \
  KERNEL(ReplaceNonFinite, 3) \
  KERNEL(CountClipped, 2) \
  /* numerators.h */ \
  KERNEL(NumeratorForwardBackward, 6) \
  /* patches.h */ \
  KERNEL(CopyTransposed, 2) \
  /* per-element.h */ \
  KERNEL(ScaleAndOffset, 5) \
  KERNEL(AddProduct, 3) \
  /* pooling.h */ \
  KERNEL(ExtractStatistics, 4) \
  KERNEL(ExtractStatisticsBackprop, 4) \
  KERNEL(PoolStatistics, 5) \
  KERNEL(PoolStatisticsBackprop, 6) \
  /* products.h */ \
  KERNEL(Product, 7) \
  KERNEL(AffineForward, 4) \
  KERNEL(AffineForwardRectified, 4) \
  KERNEL(AffineBackward, 4) \
  KERNEL(SplicedBackward, 4) \
  KERNEL(AddAffineGradient, 4) \
  KERNEL(ProjectRows, 6) \
  /* reverse.h */ \
  KERNEL(FindPartners, 2) \
  KERNEL(ReverseSequences, 4) \
  KERNEL(ReverseSequencesBackprop, 4) \
  /* spec-augment.h */ \
  KERNEL(SpecAugment, 6) \
  KERNEL(SpecAugmentBackprop, 4) \
  /* subspace.h */ \
  KERNEL(AddScaledBy, 3) \
  KERNEL(ScaleToNorm, 3) \
  KERNEL(FindGamma, 3) \
  KERNEL(CarrySubspace, 2) \
  KERNEL(SolveSubspaces, 1) \
  KERNEL(RenewSpectrum, 2) \
  KERNEL(RestoreOrthonormality, 1) \
  KERNEL(DampBasis, 1) \
  KERNEL(FindSemiOrthogonalStep, 3) \
  /* targets.h */ \
  KERNEL(AddTargetDot, 3) \
  KERNEL(Expand, 2) \
  KERNEL(JudgeRows, 3)
// clang-format on

namespace doppio::cudamatrix {

// Those that take activations and derivatives that are stored in bf16. Any other refuses them.
constexpr bool TakesBf16(std::string_view kernel) {
  constexpr std::array<std::string_view, 13> kTyped{
      "MeasureDerivTerms", "AffineForwardRectified", "CopyScaled",      "AddScaled",         "AffineForward",
      "AffineForwardThen", "AffineBackward",         "SplicedBackward", "AddAffineGradient", "ProjectRows",
      "ApplyNorm",         "ComputeNormDerivSums",   "NormBackprop"};
  return std::find(kTyped.begin(), kTyped.end(), kernel) != kTyped.end();
}

template <typename Function>
using FunctionPointer = Function*;

// One back end's version of each.
struct Kernels {
#define DOPPIO_MEMBER(name, arity) decltype(&doppio::name) name;  // NOLINT(bugprone-macro-parentheses)
#define DOPPIO_OVERLOAD_MEMBER(name, arity, member, type) FunctionPointer<type> member;
  DOPPIO_KERNELS(DOPPIO_MEMBER, DOPPIO_OVERLOAD_MEMBER)
#undef DOPPIO_MEMBER
#undef DOPPIO_OVERLOAD_MEMBER
};

}  // namespace doppio::cudamatrix
