// Kaldi's lossy matrix formats. Encoding and decoding give the same bits as Kaldi's.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "io/matrix.h"
#include "io/reader.h"
#include "io/writer.h"

namespace doppio::io {

// The numbers are those of --compression-method.
enum class Compression {
  kAutomatic = 1,        // kSpeechFeature above 8 rows, else kTwoByte
  kSpeechFeature = 2,    // One byte, piecewise linear between the quartiles of each column
  kTwoByte = 3,          // Linear over the range of the data
  kSignedInteger = 4,    // Two bytes for -32768..32767
  kOneByte = 5,          // Linear over the range of the data
  kUnsignedInteger = 6,  // One byte for 0..255
  kZeroToOne = 7,        // One byte for 0..1
};

class CompressedMatrix {
 public:
  CompressedMatrix() = default;

  // NaN or infinity is an error.
  explicit CompressedMatrix(const Matrix& matrix, Compression method = Compression::kAutomatic);

  int32_t rows() const { return header_.rows; }
  int32_t cols() const { return header_.cols; }

  void DecodeTo(float* out, int64_t row_stride) const;
  Matrix ToDense() const;

  // The given rows, which may repeat. The codes are copied, so nothing more is lost; but fewer than 8 rows of
  // kSpeechFeature are encoded again as kTwoByte, which is smaller for them.
  CompressedMatrix SelectRows(std::span<const int32_t> rows) const;

  bool operator==(const CompressedMatrix&) const = default;

  friend void Read(Reader& in, CompressedMatrix& matrix);  // Compresses an uncompressed matrix.
  friend void Write(Writer& out, const CompressedMatrix& matrix);

 private:
  enum class Format { kQuartiles, kTwoByte, kOneByte };  // The tokens CM, CM2 and CM3

  struct Header {  // As in the file.
    float min = 0;
    float range = 0;
    int32_t rows = 0;
    int32_t cols = 0;
    bool operator==(const Header&) const = default;
  };
  using Quartiles = std::array<uint16_t, 4>;  // A column's minimum, two quartiles and maximum, within min + range

  size_t code_size() const { return format_ == Format::kTwoByte ? 2 : 1; }
  int Quantize(float value, float steps) const;
  std::array<float, 4> Knots(const Quartiles& quartiles) const;
  void EncodeColumns(const Matrix& matrix);
  void DecodeColumns(float* out, int64_t row_stride) const;

  Format format_ = Format::kQuartiles;
  Header header_;
  std::vector<Quartiles> quartiles_;
  std::vector<uint8_t> codes_;  // Column-major for kQuartiles, else row-major.
};

}  // namespace doppio::io
