#include "audio/wav-decoder.h"

#include <algorithm>
#include <bit>
#include <vector>

#include "audio/riff.h"
#include "audio/samples.h"
#include "base/error.h"

namespace doppio::audio {
namespace {

enum Coding : uint32_t { kIntegers = 1, kFloats = 3, kALaw = 6, kMuLaw = 7, kExtensible = 0xFFFE };

uint32_t CodingOf(const RiffReader& riff) {
  return riff.Field(0, 2) == kExtensible ? riff.Field(24, riff.big_endian() ? 4 : 2) : riff.Field(0, 2);
}

// ITU-T G.711: a sign, three bits of exponent and four of mantissa.
float Expand(uint32_t coding, int code) {
  const int bits = code ^ (coding == kALaw ? 0x55 : 0x7F);
  const int exponent = bits >> 4 & 7;
  const int middle = 2 * (bits & 15) + 1;
  const int magnitude = coding == kMuLaw ? ((32 + middle) << (exponent + 2)) - 132
                        : exponent == 0  ? middle << 3
                                         : (32 + middle) << (exponent + 2);
  return static_cast<float>(code >= 128 ? magnitude : -magnitude);
}

class PlainWav final : public Decoder {
 public:
  explicit PlainWav(RiffReader riff) : riff_(std::move(riff)), coding_(CodingOf(riff_)) {
    const uint32_t channels = riff_.Field(2, 2);
    const uint32_t block = riff_.Field(12, 2);
    width_ = std::max((riff_.Field(14, 2) + 7) / 8, block % channels == 0 ? block / channels : 0);
    const bool valid = coding_ == kIntegers ? width_ >= 1 && width_ <= 8
                       : coding_ == kFloats ? width_ == 4 || width_ == 8
                                            : width_ == 1;
    if (!valid) Fail("the WAV header is damaged: its samples have {} bytes", width_);
    block_ = width_ * channels;
    format_ = {static_cast<int32_t>(riff_.Field(4, 4)),
               static_cast<int32_t>(channels),
               static_cast<int64_t>(riff_.size().value_or(0) / block_),
               riff_.size().has_value(),
               coding_ == kFloats,
               true};
  }

  int64_t Read(std::span<float> out) override {
    raw_.resize((out.size() * width_ + 1) / 2);
    const size_t size = riff_.Read(reinterpret_cast<char*>(raw_.data()), out.size() * width_);
    fraction_ += size % block_;
    done_ += static_cast<int64_t>(size / block_);
    out = out.first(size / block_ * format_.channels);
    if (coding_ == kIntegers && width_ == 2 && !riff_.big_endian()) {
      Widen(raw_.data(), out);
    } else {
      const auto* bytes = reinterpret_cast<const unsigned char*>(raw_.data());
      for (size_t i = 0; i < out.size(); ++i) out[i] = Convert(bytes + i * width_);
    }
    return static_cast<int64_t>(size / block_);
  }

  void Seek(int64_t position) override { riff_.Seek(position * block_); }

  // Into a pipe, sox writes the length that it expects, which is a little off if its own input is compressed.
  int64_t Missing() const override {
    const auto missing = static_cast<int64_t>((riff_.missing() + fraction_) / block_);
    return !riff_.can_seek() && missing <= std::min<int64_t>(format_.sample_rate / 10, done_ / 20) ? 0 : missing;
  }

 private:
  float Convert(const unsigned char* bytes) const {
    if (width_ == 1) return coding_ == kIntegers ? static_cast<float>(256 * (*bytes - 128)) : Expand(coding_, *bytes);
    uint64_t bits = 0;  // From the top down.
    for (size_t i = 0; i < width_; ++i)
      bits = bits >> 8 | uint64_t{bytes[riff_.big_endian() ? width_ - 1 - i : i]} << 56;
    if (coding_ == kIntegers) return static_cast<float>(static_cast<int64_t>(bits)) * 0x1p-48F;
    return 32768 * (width_ == 4 ? std::bit_cast<float>(static_cast<uint32_t>(bits >> 32))
                                : static_cast<float>(std::bit_cast<double>(bits)));
  }

  RiffReader riff_;
  uint32_t coding_;
  size_t width_;  // These three count bytes.
  size_t block_;
  size_t fraction_ = 0;
  int64_t done_ = 0;
  std::vector<int16_t> raw_;
};

// The samples that a RiffReader finds, under a header that makes a reader take them all.
class Reframed final : public ByteSource {
 public:
  explicit Reframed(RiffReader& riff) : riff_(riff) {
    const size_t size = riff.format().size();
    std::string number{static_cast<char>(size), static_cast<char>(size >> 8), static_cast<char>(size >> 16), 0};
    if (riff.big_endian()) std::reverse(number.begin(), number.end());
    constexpr std::string_view kUnknown = "\xFF\xFF\xFF\xFF";
    header_ = fmt::format("{1}{0}WAVEfmt {2}{3}{4}data{0}", kUnknown, riff.big_endian() ? "RIFX" : "RIFF", number,
                          riff.format(), std::string(size % 2, '\0'));
  }

  size_t Read(char* buffer, size_t size) override {
    const size_t count = header_.copy(buffer, size);
    header_.erase(0, count);
    return count > 0 ? count : riff_.Read(buffer, std::min<size_t>(size, 1024));
  }

 private:
  RiffReader& riff_;
  std::string header_;
};

// ADPCM, GSM and the like.
class CodedWav final : public Decoder {
 public:
  explicit CodedWav(RiffReader riff)
      : riff_(std::move(riff)), bytes_(std::make_unique<Reframed>(riff_), ""), decoder_(OpenCoded(bytes_)) {
    if (!decoder_) Fail("the WAV header is damaged");
    format_ = {decoder_->format().sample_rate, decoder_->format().channels};
  }

  int64_t Read(std::span<float> out) override {
    const int64_t count = decoder_->Read(out);
    done_ += count;
    return count;
  }

  void Seek(int64_t /*position*/) override { Fail("this kind of WAV is read only in order"); }

  int64_t Missing() const override {
    const double share = static_cast<double>(riff_.missing()) / static_cast<double>(bytes_.offset());
    return decoder_->Missing() + static_cast<int64_t>(std::min(1e15, share * static_cast<double>(done_)));
  }

 private:
  RiffReader riff_;
  ByteReader bytes_;
  std::unique_ptr<Decoder> decoder_;
  int64_t done_ = 0;
};

}  // namespace

std::unique_ptr<Decoder> OpenWav(ByteReader& bytes) {
  RiffReader riff(bytes);
  const uint32_t coding = CodingOf(riff);
  if (coding == kIntegers || coding == kFloats || coding == kALaw || coding == kMuLaw)
    return std::make_unique<PlainWav>(std::move(riff));
  return std::make_unique<CodedWav>(std::move(riff));
}

}  // namespace doppio::audio
