// A regular file that is read at offsets, with the work counted.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "base/byte-reader.h"
#include "base/pinned.h"

namespace doppio::audio {

struct NoiseCounters {
  std::atomic<int64_t> requests = 0;  // For a clip
  std::atomic<int64_t> hits = 0;      // Requests that were served from memory
  std::atomic<int64_t> decodes = 0;   // Openings of an audio file
  std::atomic<int64_t> bytes_read = 0;
  std::atomic<int64_t> seeks = 0;  // Reads that did not continue the one before in their file
};

class DiskFile : Pinned {
 public:
  // Whether the path leads to a regular file, and not to a pipe or a device.
  static bool IsRegular(const std::string& path);

  DiskFile(const std::string& path, NoiseCounters& counters);

  // An empty file without a name, in $TMPDIR.
  explicit DiskFile(NoiseCounters& counters);

  ~DiskFile();

  int64_t size() const { return size_; }

  // Of its file system, in bytes.
  int64_t FreeSpace() const;

  // Fills `out`, or fails. Safe to call from several threads.
  void Read(int64_t offset, std::span<std::byte> out);

  void Append(std::span<const std::byte> bytes);

 private:
  std::string name_;
  NoiseCounters& counters_;
  int descriptor_;
  int64_t size_ = 0;
  std::atomic<int64_t> next_offset_ = -1;
};

// As OpenFile, through a DiskFile.
std::unique_ptr<ByteSource> OpenCounted(const std::string& path, uint64_t offset, NoiseCounters& counters);

}  // namespace doppio::audio
