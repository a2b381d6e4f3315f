// The packets of a file's sound. FFmpeg reads through the ByteReader alone, and can open nothing itself.
#pragma once

extern "C" {
#include <libavformat/avformat.h>
}

#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/byte-reader.h"
#include "base/pinned.h"

namespace doppio::audio {

// For the types that FFmpeg frees through a pointer to a pointer.
template <auto kFree>
struct FreeWith {
  template <typename T>
  void operator()(T* object) const {
    kFree(&object);
  }
};

std::string FfmpegReason(int code);

class Container : Pinned {
 public:
  // The bytes must outlive this.
  explicit Container(ByteReader& bytes) : bytes_(&bytes), base_(bytes.offset()) {}

  // False if the bytes are of no kind that is known.
  bool Open();

  const AVStream& stream() const { return *stream_; }
  bool Is(std::string_view kind) const { return kind == format_->iformat->name; }
  bool can_seek() const { return bytes_->CanSeek(); }

  // The length of the sound in seconds, if the file states it.
  std::optional<double> StatedSeconds() const;

  // False at the end.
  bool Next(AVPacket& packet);

  // To a packet that begins at or before this time.
  void Seek(int64_t timestamp);

  // After the end: whether that came in the middle of something, or bytes had to be passed over.
  bool HasBreak() const;

 private:
  static int ReadBytes(void* self, uint8_t* out, int size);
  static int64_t SeekBytes(void* self, int64_t offset, int whence);
  static void FreeIo(AVIOContext** io);

  void FindFalseAiffSizes();
  void StartIo();
  void HoldInMemory();
  void ChooseStream();
  int Checked(int result) const;

  ByteReader* bytes_;
  uint64_t base_;
  // At these offsets, FFmpeg gets sox's placeholder for a size.
  std::vector<uint64_t> unknown_sizes_;
  std::optional<ByteReader> held_;
  std::exception_ptr failure_;  // It must not unwind through C.
  std::string tail_;            // The bytes that were read last.
  bool broke_off_ = false;
  int64_t packet_end_ = 0;
  std::unique_ptr<AVIOContext, FreeWith<FreeIo>> io_;
  std::unique_ptr<AVFormatContext, FreeWith<avformat_close_input>> format_;
  AVStream* stream_ = nullptr;
};

}  // namespace doppio::audio
