// Views of device memory. They go by value, and only kernels may look through them.
#pragma once

#include <cstdint>
#include <span>
#include <type_traits>

namespace doppio {

struct Shape {
  int32_t frames = 0;
  int32_t sequences = 0;
  int32_t cols = 0;

  constexpr int64_t rows() const { return int64_t{frames} * sequences; }
  constexpr int64_t size() const { return rows() * cols; }
  bool operator==(const Shape&) const = default;
};

// A plan may store a matrix in bf16, two values to each T, so it has an even number of columns and its strides count
// pairs. Only the kernels that device/kernel-list.h names take such a view, and a component never gets one unless it is
// an affine layer.
enum class ElementType : uint8_t { kFp32, kBf16 };

// A matrix whose rows are (frame, sequence) pairs, time-major: row = frame * sequences + sequence. Frames have a stride
// of their own, so a time offset, subsampling and broadcasting over time (stride 0) are all views. A matrix with no
// time axis, such as a weight matrix, is one frame.
template <typename T>
class MatrixView {
 public:
  constexpr MatrixView() = default;
  constexpr MatrixView(T* data, Shape shape, int64_t frame_stride, int64_t row_stride,
                       ElementType type = ElementType::kFp32)
      : data_(data), shape_(shape), type_(type), frame_stride_(frame_stride), row_stride_(row_stride) {}

  // Without gaps.
  constexpr MatrixView(T* data, Shape shape)
      : MatrixView(data, shape, int64_t{shape.sequences} * shape.cols, shape.cols) {}

  template <typename U, typename = std::enable_if_t<std::is_same_v<const U, T>>>
  constexpr MatrixView(const MatrixView<U>& other)  // NOLINT(google-explicit-constructor)
      : MatrixView(other.data(), other.shape(), other.frame_stride(), other.row_stride(), other.type()) {}

  constexpr T* data() const { return data_; }
  constexpr Shape shape() const { return shape_; }
  constexpr ElementType type() const { return type_; }
  constexpr bool is_bf16() const { return type_ == ElementType::kBf16; }
  constexpr int32_t frames() const { return shape_.frames; }
  constexpr int32_t sequences() const { return shape_.sequences; }
  constexpr int32_t cols() const { return shape_.cols; }
  constexpr int64_t rows() const { return shape_.rows(); }
  constexpr bool empty() const { return shape_.size() == 0; }
  constexpr int64_t frame_stride() const { return frame_stride_; }
  constexpr int64_t row_stride() const { return row_stride_; }

  constexpr T* Row(int32_t frame, int32_t sequence) const {
    return data_ + frame * frame_stride_ + sequence * row_stride_;
  }
  constexpr T* Row(int64_t row) const {
    return Row(static_cast<int32_t>(row / sequences()), static_cast<int32_t>(row % sequences()));
  }
  constexpr T& operator()(int32_t frame, int32_t sequence, int32_t col) const { return Row(frame, sequence)[col]; }

  constexpr MatrixView Frames(int32_t first, int32_t count, int32_t step = 1) const {
    return {Row(first, 0), {count, sequences(), cols()}, frame_stride_ * step, row_stride_, type_};
  }
  constexpr MatrixView Sequences(int32_t first, int32_t count) const {
    return {Row(0, first), {frames(), count, cols()}, frame_stride_, row_stride_, type_};
  }
  constexpr MatrixView Cols(int32_t first, int32_t count) const {
    return {data_ + (is_bf16() ? first / 2 : first), {frames(), sequences(), count}, frame_stride_, row_stride_, type_};
  }

 private:
  T* data_ = nullptr;
  Shape shape_;
  ElementType type_ = ElementType::kFp32;
  int64_t frame_stride_ = 0;
  int64_t row_stride_ = 0;
};

using CuSubMatrix = MatrixView<float>;
using ConstCuSubMatrix = MatrixView<const float>;
using CuSubVector = std::span<float>;
using ConstCuSubVector = std::span<const float>;

// Statistics are summed in double precision.
using CuSums = std::span<double>;
using ConstCuSums = std::span<const double>;

// Matrices of equally many rows that stand side by side, as the time offsets of a TDNN layer's input do.
using Spliced = std::span<const ConstCuSubMatrix>;

template <typename T>
constexpr MatrixView<T> AsRow(std::span<T> vector) {
  return {vector.data(), {1, 1, static_cast<int32_t>(vector.size())}};
}

template <typename T>
constexpr MatrixView<T> AsColumn(std::span<T> vector) {
  return {vector.data(), {1, static_cast<int32_t>(vector.size()), 1}};
}

// Which rows hold data when the sequences of a minibatch differ in length; the others are padding. By default all do.
struct RowMask {
  const uint8_t* valid = nullptr;  // One byte per row, in device memory.
  int32_t sequences = 0;
  int64_t num_padding = 0;

  constexpr bool Has(int32_t frame, int32_t sequence) const {
    return valid == nullptr || valid[int64_t{frame} * sequences + sequence] != 0;
  }
  constexpr int64_t CountIn(Shape shape) const { return shape.rows() - num_padding; }
};

}  // namespace doppio
