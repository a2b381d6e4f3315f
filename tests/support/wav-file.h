// WAV files built byte by byte, so that no decoder checks itself.
#pragma once

#include <cstdint>
#include <string>

namespace doppio::testing {

inline std::string Number(int64_t value, int width, bool big_endian = false) {
  std::string bytes;
  for (int i = 0; i < width; ++i) bytes += static_cast<char>(value >> (8 * (big_endian ? width - 1 - i : i)));
  return bytes;
}

// A size or rate of -1 stands for the right one.
template <std::string (*kDefaultData)()>
struct WavFileOf {
  int format = 1;
  int channels = 1;
  int rate = 16000;
  int bits = 16;
  std::string data = kDefaultData();
  std::string format_tail;
  std::string before_data;
  std::string after_data;
  int64_t riff_size = -1;
  int64_t data_size = -1;
  int byte_rate = -1;
  int block_size = channels * bits / 8;
  bool big_endian = false;

  std::string Bytes() const {
    const auto n = [&](int64_t value, int width) { return Number(value, width, big_endian); };
    const std::string body = "WAVEfmt " + n(16 + std::ssize(format_tail), 4) + n(format, 2) + n(channels, 2) +
                             n(rate, 4) + n(byte_rate < 0 ? rate * block_size : byte_rate, 4) + n(block_size, 2) +
                             n(bits, 2) + format_tail + before_data + "data" +
                             n(data_size < 0 ? std::ssize(data) : data_size, 4) + data + after_data;
    return (big_endian ? "RIFX" : "RIFF") + n(riff_size < 0 ? std::ssize(body) : riff_size, 4) + body;
  }
};

}  // namespace doppio::testing
