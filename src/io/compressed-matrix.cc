// Which steps are in float and which in double is part of the format: it decides the last bit.

#include "io/compressed-matrix.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/error.h"
#include "io/finite.h"

namespace doppio::io {
namespace {

constexpr int32_t kFewRows = 8;
constexpr std::array<std::string_view, 3> kTokens{"CM", "CM2", "CM3"};

// A byte code has three linear segments, between a column's four knots.
constexpr std::array<int, 3> kSegmentStart{0, 64, 192};
constexpr std::array<float, 3> kSegmentSteps{64, 128, 63};
constexpr std::array<double, 3> kSegmentStep{1.0 / 64, 1.0 / 128, 1.0 / 63};

// The minimum and the range.
std::pair<float, float> Extent(const Matrix& matrix, Compression method) {
  if (method == Compression::kSignedInteger) return {-32768, 65535};
  if (method == Compression::kUnsignedInteger) return {0, 255};
  if (method == Compression::kZeroToOne) return {0, 1};
  float low = matrix(0, 0);
  float high = low;
  for (const float value : matrix.values()) {
    low = std::min(low, value);
    high = std::max(high, value);
  }
  if (high == low) high = static_cast<float>(low + (1.0 + std::abs(low)));
  if (!std::isfinite(high - low)) Fail("values from {} to {} span too much to be compressed", low, high);
  return {low, high - low};
}

// The values of rank 0, R/4, 3(R/4) and R-1; below 5 rows, simply all of them in order.
std::span<float> MoveQuartilesToFront(std::span<float> column) {
  if (column.size() < 5) {
    std::sort(column.begin(), column.end());
    return column;
  }
  const auto quarter = static_cast<ptrdiff_t>(column.size() / 4);
  const auto first = column.begin() + quarter;
  const auto third = column.begin() + 3 * quarter;
  std::nth_element(column.begin(), first, column.end());
  std::nth_element(first + 1, third, column.end());
  const std::array<float, 4> found{*std::min_element(column.begin(), first), *first, *third,
                                   *std::max_element(third, column.end())};
  std::copy(found.begin(), found.end(), column.begin());
  return column.first(found.size());
}

uint8_t EncodeByte(const std::array<float, 4>& knots, float value) {
  const int segment = static_cast<int>(value >= knots[1]) + static_cast<int>(value >= knots[2]);
  const float steps = kSegmentSteps[segment];
  const double code = (value - knots[segment]) / (knots[segment + 1] - knots[segment]) * steps + 0.5;
  const bool representable = code >= 0 && code < 0x1p31;  // Knots can coincide in float, and make it NaN or infinite.
  return kSegmentStart[segment] + (representable ? static_cast<int>(std::min<double>(code, steps)) : 0);
}

template <typename Code>
void DecodeLinear(const uint8_t* codes, int32_t cols, float min, float step, float* out) {
  for (int32_t col = 0; col < cols; ++col) {
    Code code = 0;
    std::memcpy(&code, codes + col * sizeof code, sizeof code);
    out[col] = min + static_cast<float>(code) * step;
  }
}

}  // namespace

CompressedMatrix::CompressedMatrix(const Matrix& matrix, Compression method) {
  if (matrix.empty()) return;
  CheckFinite(matrix);
  if (method == Compression::kAutomatic) {
    method = matrix.rows() > kFewRows ? Compression::kSpeechFeature : Compression::kTwoByte;
  }
  const auto [min, range] = Extent(matrix, method);
  header_ = {min, range, matrix.rows(), matrix.cols()};
  if (method == Compression::kSpeechFeature) {
    EncodeColumns(matrix);
    return;
  }
  format_ = method <= Compression::kSignedInteger ? Format::kTwoByte : Format::kOneByte;
  codes_.reserve(matrix.values().size() * code_size());
  for (const float value : matrix.values()) {
    const int code = Quantize(value, format_ == Format::kTwoByte ? 65535 : 255);
    codes_.push_back(code & 0xFF);
    if (format_ == Format::kTwoByte) codes_.push_back(code >> 8);
  }
}

int CompressedMatrix::Quantize(float value, float steps) const {
  return static_cast<int>(std::clamp((value - header_.min) / header_.range, 0.0F, 1.0F) * steps + 0.499);
}

std::array<float, 4> CompressedMatrix::Knots(const Quartiles& quartiles) const {
  const float step = header_.range * static_cast<float>(1.0 / 65535);
  std::array<float, 4> knots{};
  for (size_t k = 0; k < knots.size(); ++k) knots[k] = header_.min + step * static_cast<float>(quartiles[k]);
  return knots;
}

void CompressedMatrix::EncodeColumns(const Matrix& matrix) {
  quartiles_.resize(cols());
  codes_.resize(matrix.values().size());
  Vector column(rows());
  uint8_t* code = codes_.data();
  for (int32_t col = 0; col < cols(); ++col) {
    for (int32_t row = 0; row < rows(); ++row) column[row] = matrix(row, col);
    const std::span<const float> ranked = MoveQuartilesToFront(column);
    int previous = -1;
    for (int k = 0; k < 4; ++k) {  // Strictly increasing, with room for those to come.
      const int wanted = k < std::ssize(ranked) ? Quantize(ranked[k], 65535) : 0;
      previous = std::min(std::max(wanted, previous + 1), 65532 + k);
      quartiles_[col][k] = previous;
    }
    const std::array<float, 4> knots = Knots(quartiles_[col]);
    for (int32_t row = 0; row < rows(); ++row) *code++ = EncodeByte(knots, matrix(row, col));
  }
}

void CompressedMatrix::DecodeColumns(float* out, int64_t row_stride) const {
  const uint8_t* code = codes_.data();
  for (int32_t col = 0; col < cols(); ++col) {
    const std::array<float, 4> knots = Knots(quartiles_[col]);
    const std::array<float, 3> rise{knots[1] - knots[0], knots[2] - knots[1], knots[3] - knots[2]};
    for (int32_t row = 0; row < rows(); ++row, ++code) {
      const int segment = static_cast<int>(*code > kSegmentStart[1]) + static_cast<int>(*code > kSegmentStart[2]);
      const float scaled = rise[segment] * static_cast<float>(*code - kSegmentStart[segment]);
      out[row * row_stride + col] = static_cast<float>(knots[segment] + scaled * kSegmentStep[segment]);
    }
  }
}

void CompressedMatrix::DecodeTo(float* out, int64_t row_stride) const {
  if (format_ == Format::kQuartiles) return DecodeColumns(out, row_stride);
  const bool wide = format_ == Format::kTwoByte;
  const auto step = static_cast<float>(header_.range * (wide ? 1.0 / 65535 : 1.0 / 255));
  const auto decode = wide ? DecodeLinear<uint16_t> : DecodeLinear<uint8_t>;
  for (int32_t row = 0; row < rows(); ++row) {
    decode(&codes_[code_size() * row * cols()], cols(), header_.min, step, out + row * row_stride);
  }
}

Matrix CompressedMatrix::ToDense() const {
  Matrix dense(rows(), cols());
  DecodeTo(dense.data(), cols());
  return dense;
}

CompressedMatrix CompressedMatrix::SelectRows(std::span<const int32_t> rows) const {
  CompressedMatrix part;
  if (rows.empty()) return part;
  part.format_ = format_;
  part.header_ = header_;
  part.header_.rows = static_cast<int32_t>(rows.size());
  part.quartiles_ = quartiles_;
  const size_t row_size = code_size() * cols();
  part.codes_.resize(rows.size() * row_size);
  uint8_t* code = part.codes_.data();
  if (format_ != Format::kQuartiles) {
    for (const int32_t row : rows) code = std::copy_n(&codes_[row * row_size], row_size, code);
    return part;
  }
  for (int64_t col = 0; col < cols(); ++col) {
    const uint8_t* column = &codes_[col * header_.rows];
    for (const int32_t row : rows) *code++ = column[row];
  }
  if (part.rows() < kFewRows) return CompressedMatrix(part.ToDense(), Compression::kTwoByte);
  return part;
}

void Read(Reader& in, CompressedMatrix& matrix) {
  using Format = CompressedMatrix::Format;
  if (!in.binary() || in.PeekByte() != 'C') {
    matrix = CompressedMatrix(ReadValue<Matrix>(in));
    return;
  }
  const auto* token = std::find_if(kTokens.begin(), kTokens.end(), [&](std::string_view t) { return in.Accept(t); });
  if (token == kTokens.end()) in.Unexpected("a matrix");
  matrix = {};
  CompressedMatrix::Header header;
  in.ReadRaw(&header, sizeof header);
  if (header.rows == 0 && header.cols == 0) {  // Kaldi writes four bytes too many for an empty matrix.
    if (in.bytes().Peek() == 0 && in.bytes().Peek(4) == std::string_view("\0\0\0\0", 4)) in.bytes().Skip(4);
    return;
  }
  if (header.rows <= 0 || header.cols <= 0 || !std::isfinite(header.min + header.range)) {
    Fail("damaged before byte {}: a compressed matrix of {} x {} with values from {} to {}", in.bytes().offset(),
         header.rows, header.cols, header.min, header.min + header.range);
  }
  matrix.format_ = static_cast<Format>(token - kTokens.begin());
  matrix.header_ = header;
  const int64_t count = int64_t{header.rows} * header.cols;
  in.CheckCount(count, matrix.code_size(), "compressed numbers");
  matrix.quartiles_.resize(matrix.format_ == Format::kQuartiles ? header.cols : 0);
  in.ReadRaw(matrix.quartiles_.data(), std::span(matrix.quartiles_).size_bytes());
  matrix.codes_.resize(count * matrix.code_size());
  in.ReadRaw(matrix.codes_.data(), matrix.codes_.size());
}

void Write(Writer& out, const CompressedMatrix& matrix) {
  if (!out.binary() || matrix.codes_.empty()) return Write(out, matrix.ToDense());
  out.WriteToken(kTokens[static_cast<size_t>(matrix.format_)]);
  out.WriteRaw(&matrix.header_, sizeof matrix.header_);
  out.WriteRaw(matrix.quartiles_.data(), std::span(matrix.quartiles_).size_bytes());
  out.WriteRaw(matrix.codes_.data(), matrix.codes_.size());
}

}  // namespace doppio::io
