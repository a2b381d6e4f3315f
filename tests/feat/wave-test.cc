#include "audio/wave.h"

#include <numbers>

#include "audio/resample.h"
#include "audio/samples.h"
#include "support/data.h"
#include "support/expect.h"
#include "support/wav-file.h"

namespace doppio::testing {
namespace {

using namespace std::string_literals;

std::string ThreeSamples() { return "\0\1\0\xfe\0\x7f"s; }  // 256, -512, 32512

using WavFile = WavFileOf<ThreeSamples>;

audio::Wave Decode(const std::string& file) {
  ByteReader bytes(OpenString(file), "test");
  return audio::ReadWave(bytes);
}

std::string Floats(const Vector& values) { return {reinterpret_cast<const char*>(values.data()), 4 * values.size()}; }

const Matrix kExpected(1, 3, {256, -512, 32512});

TEST(Wave, EveryWayOfSavingGivesTheSameSamples) {
  const std::string extensible = "\x16\0\x10\0\4\0\0\0\1\0\0\0\0\0\x10\0\x80\0\0\xaa\0\x38\x9b\x71"s;
  for (const WavFile& file :
       std::vector<WavFile>{{},
                            {.format = 0xFFFE, .format_tail = extensible},
                            {.format_tail = "\0\0"s},
                            {.data = "\1\0\xfe\0\x7f\0"s, .big_endian = true},
                            {.before_data = "JUNK\3\0\0\0abc\0"s, .after_data = "LIST\4\0\0\0INFO"s},
                            {.before_data = "bext\3\0\0\0abc"s},
                            {.byte_rate = 7},
                            {.bits = 8, .data = "\x81\x7e\xff", .after_data = "\0"s},
                            {.bits = 24, .data = "\0\0\1\0\0\xfe\0\0\x7f"s},
                            {.bits = 32, .data = "\0\0\0\1\0\0\0\xfe\0\0\0\x7f"s},
                            {.format = 3, .bits = 32, .data = Floats({1.0F / 128, -1.0F / 64, 127.0F / 128})}}) {
    ByteReader bytes(OpenString(file.Bytes() + "next"), "test");
    const audio::Wave wave = audio::ReadWave(bytes);
    EXPECT_EQ(wave.samples, kExpected) << ::testing::PrintToString(file.Bytes());
    EXPECT_EQ(wave.sample_rate, 16000);
    EXPECT_EQ(bytes.Peek(9), "next");  // As in an archive
  }
}

TEST(Wave, StreamedHeadersAreReadToTheEnd) {
  for (const int64_t size : {0L, 0x7FFFF000L, 0x7FFFFFFFL, 0x80000000L, 0xFFFFFFFFL}) {
    for (const int64_t riff_size : {size, (size + 36) & 0xFFFFFFFF}) {
      const audio::Wave wave = Decode(WavFile{.riff_size = riff_size, .data_size = size}.Bytes());
      EXPECT_EQ(wave.samples, kExpected) << size;
      EXPECT_EQ(wave.missing_samples, 0);
    }
  }
}

TEST(Wave, OtherContainersAndCodecs) {
  const std::string sizes = "WAVEds64" + Number(28, 4) + Number(78, 8) + Number(6, 8) + Number(3, 8) + Number(0, 4);
  EXPECT_EQ(Decode("RF64\xff\xff\xff\xff" + sizes + WavFile{.data_size = 0xFFFFFFFF}.Bytes().substr(12)).samples,
            kExpected);
  const std::string flac_info =
      "fLaC" + "\x80\0\0\x22\0\x10\0\x10\0\0\0\0\0\0\1\xf4\0\xf0\0\0\0\3"s + std::string(16, '\0');
  const std::string flac_frame = "\xff\xf8\x64\x08\0\2\xed\2\1\0\xfe\0\x7f\0\x2e\x6f"s;  // Stored verbatim
  EXPECT_EQ(Decode(flac_info + flac_frame).samples, kExpected);
  EXPECT_EQ(Decode(WavFile{.format = 7, .bits = 8, .data = "\xff\x80\0"s}.Bytes()).samples,
            Matrix(1, 3, {0, 32124, -32124}));
  EXPECT_EQ(Decode(WavFile{.format = 6, .bits = 8, .data = "\xd5\xaa"}.Bytes()).samples, Matrix(1, 2, {8, 32256}));
}

TEST(Wave, AShortFileGivesWhatIsThere) {
  const audio::Wave wave = Decode(WavFile{.riff_size = 56, .data_size = 20}.Bytes());
  EXPECT_EQ(wave.samples, kExpected);
  EXPECT_EQ(wave.missing_samples, 7);
}

TEST(Wave, WhatCannotBeReadIsNamed) {
  const auto error = [](const std::string& file) { return ErrorOf([&] { Decode(file); }); };
  EXPECT_THAT(error(""), Mentions("empty"));
  EXPECT_THAT(error(WavFile{.data = ""}.Bytes()), Mentions("no samples"));
  EXPECT_THAT(error("NIST_1A\n   1024\n"), Mentions("truncated", "NIST"));
  EXPECT_THAT(error("\xff\xfb\3\0\7\0\1\0"s), Mentions("headerless", "sox"));
  EXPECT_THAT(error(WavFile{.format = 3, .bits = 32, .data = Floats({0, NAN})}.Bytes()), Mentions("NaN"));
  for (size_t size = 1; size <= 44; ++size)
    EXPECT_THAT(error(WavFile{}.Bytes().substr(0, size)), Mentions("truncated"));
}

TEST(Wave, WritingRoundsClipsAndInterleaves) {
  const std::string bytes = WavBytes(Matrix(2, 3, {1.4F, -2.6F, 4e4F, 2.5F, -1e9F, 1e9F}), 8000);
  EXPECT_EQ(bytes.substr(44, 4), "\1\0\2\0"s);
  EXPECT_EQ(Decode(bytes).samples, Matrix(2, 3, {1, -3, 32767, 2, -32768, 32767}));
}

TEST(Resample, KeepsAToneAndRemovesWhatWouldAlias) {
  const auto tone = [](double hertz, int rate, int begin, int end) {
    Vector samples;
    for (int i = begin; i < end; ++i)
      samples.push_back(static_cast<float>(std::sin(2 * std::numbers::pi * hertz * i / rate)));
    return samples;
  };
  const Vector kept = audio::Resample(tone(1000, 44100, 0, 4410), 44100, 16000);
  ASSERT_EQ(kept.size(), 1600U);
  EXPECT_LT(RelativeError(std::span(kept).subspan(300, 1000), tone(1000, 16000, 300, 1300)), 1e-4);
  const Vector removed = audio::Resample(tone(9000, 44100, 0, 4410), 44100, 16000);
  EXPECT_LT(audio::SumOfSquares(std::span(removed).subspan(300, 1000)), 1e-5);
}

}  // namespace
}  // namespace doppio::testing
