// Audio files, given to compute-mfcc-feats.

#include <bit>
#include <cmath>

#include "bad-input/fixture.h"
#include "base/function-ref.h"
#include "io/finite.h"
#include "support/data.h"
#include "support/expect.h"
#include "support/wav-file.h"

namespace doppio::testing {
namespace {

using namespace std::string_literals;

constexpr int32_t kLength = 1000;
constexpr std::string_view kMfcc = "compute-mfcc-feats scp:wav.scp ark:result";

// Each sample's bytes. The samples are multiples of 256, so that 8 bits hold them.
std::string Coded(FunctionRef<std::string(int64_t)> code) {
  std::string data;
  for (const float sample : SpeechLikeSamples(kLength, 1)) data += code(std::lround(sample / 256) * 256);
  return data;
}

std::string SixteenBits() {
  return Coded([](int64_t sample) { return Number(sample, 2); });
}

using WavFile = WavFileOf<SixteenBits>;

std::string WithCrc(const std::string& bytes, int width, uint32_t polynomial) {
  const int bits = 8 * width;
  uint32_t crc = 0;
  for (const unsigned char byte : bytes) {
    crc ^= byte << (bits - 8);
    for (int i = 0; i < 8; ++i) crc = ((crc << 1) ^ (crc >> (bits - 1) != 0 ? polynomial : 0)) & ((1U << bits) - 1);
  }
  return bytes + Number(crc, width, true);
}

// One frame, with its samples stored verbatim.
std::string FlacFile() {
  const std::string sizes = Number(kLength, 2, true) + Number(kLength, 2, true) + std::string(6, '\0');
  const std::string format = Number(int64_t{16000} << 44 | int64_t{15} << 36 | kLength, 8, true);
  const std::string frame = WithCrc("\xFF\xF8\x75\x08\0"s + Number(kLength - 1, 2, true), 1, 0x07) + "\2" +
                            Coded([](int64_t sample) { return Number(sample, 2, true); });
  return "fLaC\x80\0\0\x22"s + sizes + format + std::string(16, '\0') + WithCrc(frame, 2, 0x8005);
}

// ITU-T G.711
int64_t FromMuLaw(int code) {
  const int magnitude = ((((~code & 15) << 3) + 132) << (~code >> 4 & 7)) - 132;
  return code < 128 ? -magnitude : magnitude;
}

int64_t FromALaw(int code) {
  const int exponent = (code ^ 0x55) >> 4 & 7;
  const int step = ((code ^ 0x55) & 15) << 4;
  const int magnitude = exponent == 0 ? step + 8 : (step + 264) << (exponent - 1);
  return code < 128 ? -magnitude : magnitude;
}

class AudioRow : public BadInput {
 protected:
  AudioRow() {
    work_.Write("clean.scp", "u1 clean.wav\n");
    work_.Write("wav.scp", "u1 take.wav\n");
    work_.Write("piped.scp", "u1 cat take.wav |\n");
    work_.Write("two.scp", "u0 take.wav\nu1 clean.wav\n");
    work_.Write("clean.wav", WavFile().Bytes());
  }

  std::string Clean() const { return ResultOf("compute-mfcc-feats scp:clean.scp ark:result"); }

  void Reads(const std::string& file) const {
    work_.Write("take.wav", file);
    Same("compute-mfcc-feats scp:clean.scp ark:result", kMfcc);
    Same("compute-mfcc-feats scp:clean.scp ark:result", "compute-mfcc-feats scp:piped.scp ark:result");
  }
  void ReadsWav(const WavFile& file) const { Reads(file.Bytes()); }

  void Rejects(const std::string& file, Facts facts) const {
    work_.Write("take.wav", file);
    facts.insert(facts.end(), {"wav.scp:1:", "'u1'", "take.wav"});
    Refused(kMfcc, facts);
  }

  Matrix FeaturesIn(const std::string& archive) const {
    return ReadTable<Matrix>("ark:" + work_.Write("feats.ark", archive)).at("u1");
  }
};

TEST_F(AudioRow, OtherHeadersOfSixteenBits) {
  ReadsWav({.format = 0xFFFE, .format_tail = "\x16\0\x10\0\4\0\0\0\1\0\0\0\0\0\x10\0\x80\0\0\xAA\0\x38\x9B\x71"s});
  ReadsWav({.format_tail = "\0\0"s});
  ReadsWav({.data = Coded([](int64_t sample) { return Number(sample, 2, true); }), .big_endian = true});
}

TEST_F(AudioRow, OtherChunks) {
  for (const std::string& chunk :
       {"LIST\4\0\0\0INFO"s, "JUNK\6\0\0\0\0\0data"s, "bext" + Number(602, 4) + std::string(602, '\0')}) {
    ReadsWav({.before_data = chunk});
    ReadsWav({.after_data = chunk});
  }
}

TEST_F(AudioRow, PlaceholdersForTheSize) {
  for (const int64_t size : {0L, 0x7FFFFFFFL, 0x80000000L, 0xFFFFFFFFL}) {
    ReadsWav({.riff_size = size, .data_size = size});
    ReadsWav({.riff_size = (size + 36) & 0xFFFFFFFF, .data_size = size});
  }
}

TEST_F(AudioRow, SeveralChannels) {
  const auto three = [](int64_t sample) { return Number(sample, 2) + Number(7, 2) + Number(-sample / 2, 2); };
  work_.Write("take.wav", WavFile{.channels = 3, .data = Coded(three)}.Bytes());
  EXPECT_EQ(Warned(kMfcc, {"'u1'", "3 channels", "channel 0"}).result, Clean());
  const Success second = Warned("compute-mfcc-feats --channel=2 scp:two.scp ark:result", {"'u1'", "--channel=2"});
  EXPECT_THAT(second.err, Mentions("Done 1 utterances, skipped 1"));
  Refused("compute-mfcc-feats --channel=3 scp:two.scp ark:result", {"two.scp", "all 2 utterances were skipped"});
}

TEST_F(AudioRow, DigitalSilence) {
  work_.Write("take.wav", WavFile{.data = std::string(2 * kLength, '\0')}.Bytes());
  const Matrix features = FeaturesIn(ResultOf("compute-mfcc-feats --dither=0 scp:wav.scp ark:result"));
  EXPECT_EQ(features.rows(), 4);
  EXPECT_EQ(DescribeNonFinite(features), std::nullopt);
}

TEST_F(AudioRow, ShorterThanAFrame) {
  work_.Write("take.wav", WavFile{.data = WavFile().data.substr(0, 200)}.Bytes());
  EXPECT_TRUE(FeaturesIn(Warned(kMfcc, {"'u1'", "100 samples", "too short"}).result).empty());
}

TEST_F(AudioRow, OtherIntegerWidths) {
  ReadsWav({.bits = 8, .data = Coded([](int64_t sample) { return Number(sample / 256 + 128, 1); })});
  ReadsWav({.bits = 24, .data = Coded([](int64_t sample) { return Number(sample * 256, 3); })});
  ReadsWav({.bits = 32, .data = Coded([](int64_t sample) { return Number(sample * 65536, 4); })});
}

TEST_F(AudioRow, FloatingPoint) {
  const auto narrow = [](int64_t x) { return Number(std::bit_cast<int32_t>(static_cast<float>(x) / 32768), 4); };
  const auto wide = [](int64_t x) { return Number(std::bit_cast<int64_t>(static_cast<double>(x) / 32768), 8); };
  ReadsWav({.format = 3, .bits = 32, .data = Coded(narrow)});
  ReadsWav({.format = 3, .bits = 64, .data = Coded(wide)});
}

TEST_F(AudioRow, TelephoneCodes) {
  for (const auto& [format, decode] : {std::pair(7, &FromMuLaw), std::pair(6, &FromALaw)}) {
    std::string codes;
    std::string samples;
    for (int i = 0; i < kLength; ++i) {
      codes += Number(i * 37 % 256, 1);
      samples += Number(decode(i * 37 % 256), 2);
    }
    work_.Write("clean.wav", WavFile{.data = samples}.Bytes());
    ReadsWav({.format = format, .bits = 8, .data = codes, .format_tail = "\0\0"s});
  }
}

TEST_F(AudioRow, ChunkOfOddLength) {
  ReadsWav({.before_data = "JUNK\3\0\0\0abc\0"s});
  ReadsWav({.after_data = "JUNK\3\0\0\0abc\0"s});
}

TEST_F(AudioRow, Flac) { Reads(FlacFile()); }

TEST_F(AudioRow, Rf64OrAWrongByteRate) {
  const std::string sizes = Number(72 + 2 * kLength, 8) + Number(2 * kLength, 8) + Number(kLength, 8) + Number(0, 4);
  Reads("RF64\xFF\xFF\xFF\xFFWAVEds64" + Number(28, 4) + sizes + WavFile{.data_size = 0xFFFFFFFF}.Bytes().substr(12));
  ReadsWav({.byte_rate = 16000});
}

TEST_F(AudioRow, AdpcmSphereAndHeaderlessSamples) {
  for (const std::string options : {"-e ima-adpcm -t wav", "-e ms-adpcm -t wav", "-t sph"}) {
    work_.Run(fmt::format("sox clean.wav {} take.wav", options));
    EXPECT_NEAR(FeaturesIn(ResultOf(kMfcc)).rows(), 4, 1) << options;
  }
  Rejects("NIST_1A\n   1024\nsample_rate -i 16000\nend_head\n", {"SPHERE", "'sph2pipe -f wav", "|'"});
  Rejects(WavFile().data, {"headerless", "'sox -t raw", "|'"});
}

TEST_F(AudioRow, OtherSampleRate) {
  for (const auto& [rate, option] : {std::pair(8000, "--allow-upsample"), std::pair(44100, "--allow-downsample")}) {
    work_.Write("take.wav", WavFile{.rate = rate}.Bytes());
    const Facts facts{"'u0'", std::to_string(rate), "16000", option};
    EXPECT_EQ(Warned("compute-mfcc-feats scp:two.scp ark:result", facts).result, Clean());
  }
}

TEST_F(AudioRow, HeaderWithoutSamples) { Rejects(WavFile{.data = ""}.Bytes(), {"no samples"}); }

TEST_F(AudioRow, EmptyFile) { Rejects("", {"the file is empty"}); }

TEST_F(AudioRow, ShorterThanItsHeaderSays) {
  work_.Write("take.wav", WavFile{.riff_size = 6036, .data_size = 6000}.Bytes());
  EXPECT_EQ(Warned(kMfcc, {"'u1'", "take.wav", "3000 samples", "1000"}).result, Clean());
}

}  // namespace
}  // namespace doppio::testing
