#include "feat/foreign-features.h"

#include <algorithm>
#include <utility>

#include "base/error.h"

namespace doppio::feat {
namespace {

template <typename Number>
Number Swapped(Number value) {
  auto* bytes = reinterpret_cast<char*>(&value);
  std::reverse(bytes, bytes + sizeof value);
  return value;
}

template <typename Number>
Number ReadBigEndian(Reader& in) {
  Number value{};
  in.ReadRaw(&value, sizeof value);
  return Swapped(value);
}

template <typename Number>
void WriteBigEndian(Writer& out, Number value) {
  value = Swapped(value);
  out.WriteRaw(&value, sizeof value);
}

Matrix ReadFrames(Reader& in, int32_t rows, int32_t cols) {
  in.CheckCount(int64_t{rows} * cols, sizeof(float), "numbers");
  Matrix frames(rows, cols);
  for (float& value : frames.values()) value = ReadBigEndian<float>(in);
  return frames;
}

}  // namespace

}  // namespace doppio::feat

namespace doppio::io {

void TableFormat<feat::HtkFeatures>::ReadEntry(ByteReader& bytes, feat::HtkFeatures& features) {
  constexpr uint16_t kCompressed = 02000;
  constexpr uint16_t kWithChecksum = 010000;
  constexpr uint16_t kQuantized = 040000;
  Reader in(bytes, true);
  const auto rows = feat::ReadBigEndian<int32_t>(in);
  features.period = feat::ReadBigEndian<int32_t>(in);
  const auto row_size = feat::ReadBigEndian<uint16_t>(in);
  features.kind = feat::ReadBigEndian<uint16_t>(in);
  const int base = features.kind & 077;  // Waveforms, integer reflection coefficients and VQ data are not floats.
  if ((features.kind & (kCompressed | kQuantized)) != 0 || base == 0 || base == 5 || base == 10 || row_size == 0 ||
      row_size % sizeof(float) != 0) {
    Fail("expected uncompressed HTK features, found parameter kind 0{:o} with {} bytes a frame", features.kind,
         row_size);
  }
  features.frames = feat::ReadFrames(in, rows, row_size / static_cast<int32_t>(sizeof(float)));
  if ((features.kind & kWithChecksum) != 0) feat::ReadBigEndian<uint16_t>(in);
}

void TableFormat<feat::HtkFeatures>::WriteEntry(Writer& out, const feat::HtkFeatures& features) {
  if (!out.binary()) Fail("HTK features have no text form; leave the option 't' out");
  const size_t row_size = features.frames.cols() * sizeof(float);
  if (!std::in_range<int16_t>(row_size)) Fail("{} dimensions are too many for HTK", features.frames.cols());
  feat::WriteBigEndian(out, features.frames.rows());
  feat::WriteBigEndian(out, features.period);
  feat::WriteBigEndian(out, static_cast<uint16_t>(row_size));
  feat::WriteBigEndian(out, features.kind);
  for (const float value : features.frames.values()) feat::WriteBigEndian(out, value);
}

void TableFormat<feat::SphinxFeatures>::ReadEntry(ByteReader& bytes, feat::SphinxFeatures& features) {
  constexpr int32_t kDim = 13;
  Reader in(bytes, true);
  const auto count = feat::ReadBigEndian<int32_t>(in);
  if (count % kDim != 0) Fail("expected big-endian Sphinx features of dimension {}, found {} numbers", kDim, count);
  features.frames = feat::ReadFrames(in, count / kDim, kDim);
}

}  // namespace doppio::io
