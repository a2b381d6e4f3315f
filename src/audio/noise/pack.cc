#include "audio/noise/pack.h"

#include <array>
#include <utility>

#include "audio/samples.h"
#include "base/log.h"
#include "io/file.h"

namespace doppio::audio {
namespace {

constexpr std::string_view kMagic = "DoppioNoisePack\n";
constexpr int32_t kVersion = 1;

struct PackHeader {
  std::array<char, kMagic.size()> magic{};
  int32_t version = kVersion;
  int32_t sample_rate = 0;
};

class PackedClip final : public Clip {
 public:
  PackedClip(DiskFile& file, int64_t offset, int32_t sample_rate, int64_t length)
      : Clip(sample_rate, length), file_(file), offset_(offset) {}

  void Read(int64_t start, std::span<float> out) override {
    Samples16 samples(out.size());
    file_.Read(offset_ + start * int64_t{sizeof(int16_t)}, std::as_writable_bytes(std::span(samples)));
    Widen(samples.data(), out);
  }

 private:
  DiskFile& file_;
  int64_t offset_;
};

class NoisePack final : public NoiseSet {
 public:
  NoisePack(const std::string& path, NoiseCounters& counters) : file_(path, counters) {
    WithContext(path, [&] {
      ReadHeader();
      ReadIndex();
    });
  }

  int32_t ready_rate() const override { return header_.sample_rate; }
  std::unique_ptr<Clip> OpenClip(int32_t index) override { return std::make_unique<PackedClip>(clips_[index]); }

 private:
  void ReadHeader() {
    if (file_.size() == 0) Fail("the file is empty");
    file_.Read(0, std::as_writable_bytes(std::span(&header_, 1)).first(std::min<size_t>(sizeof header_, file_.size())));
    if (std::string_view(header_.magic.data(), kMagic.size()) != kMagic) {
      Fail("this is not a noise pack; a list of audio files needs 'scp:' in front");
    }
    if (header_.version != kVersion) {
      Fail(ErrorKind::kUnsupported, "the pack has format version {}, but this release reads version {}",
           header_.version, kVersion);
    }
  }

  void ReadIndex() {
    constexpr int64_t kLongestIndex = int64_t{1} << 30;
    int64_t index_offset = 0;
    const int64_t index_end = file_.size() - int64_t{sizeof index_offset};
    file_.Read(index_end, std::as_writable_bytes(std::span(&index_offset, 1)));
    int64_t offset = sizeof header_;
    if (index_offset < offset || index_offset > index_end || index_end - index_offset > kLongestIndex ||
        header_.sample_rate < 1 || header_.sample_rate > PackOptions::kHighestRate) {
      Fail("the pack is truncated or damaged: it does not end with its index");
    }
    std::string index(index_end - index_offset, '\0');
    file_.Read(index_offset, std::as_writable_bytes(std::span(index)));
    ByteReader bytes(OpenString(std::move(index)), "the index", index_offset);
    Reader in(bytes, true);
    for (int32_t left = in.ReadInt(); left > 0; --left) {
      keys_.push_back(in.ReadToken());
      const int64_t length = in.ReadInt();
      if (length < 1) Fail("the pack is damaged: '{}' has {} samples", keys_.back(), length);
      clips_.emplace_back(file_, offset, header_.sample_rate, length);
      offset += length * int64_t{sizeof(int16_t)};
    }
    if (offset != index_offset) Fail("the pack is damaged: its samples end at byte {}, not {}", index_offset, offset);
  }

  DiskFile file_;
  PackHeader header_;
  std::vector<PackedClip> clips_;
};

}  // namespace

void WriteNoisePack(const PackOptions& options, const std::string& source, const std::string& wxfilename) {
  Output output(wxfilename);
  NoiseCounters counters;
  const std::unique_ptr<NoiseSet> set = NoiseSet::Open(source, options.noise_channel, counters);
  Writer out(output, true);
  PackHeader header{.sample_rate = options.sample_frequency};
  kMagic.copy(header.magic.data(), kMagic.size());
  out.WriteRaw(&header, sizeof header);

  StringSink index_bytes;
  Writer index(index_bytes, true);
  index.WriteInt(static_cast<int32_t>(set->keys().size()));
  ClipConverter converter;
  Samples16 samples(Clip::kPieceSize);
  for (int32_t i = 0; i < std::ssize(set->keys()); ++i) {
    const std::unique_ptr<Clip> clip = converter.Convert(set->OpenClip(i), options.sample_frequency);
    if (!std::in_range<int32_t>(clip->length())) Fail("noise '{}' has too many samples for a pack", set->keys()[i]);
    index.WriteToken(set->keys()[i]);
    index.WriteInt(static_cast<int32_t>(clip->length()));
    clip->ForEachPiece(0, clip->length(), [&](std::span<const float> piece) {
      RoundToSixteenBits(piece, samples.data());
      out.WriteRaw(samples.data(), piece.size() * sizeof(int16_t));
    });
  }
  const auto index_offset = static_cast<int64_t>(output.offset());
  out.WriteRaw(index_bytes.bytes());
  out.WriteRaw(&index_offset, sizeof index_offset);
  output.Commit();
  const double seconds = static_cast<double>(index_offset - sizeof header) / sizeof(int16_t) / header.sample_rate;
  Log("Packed {} recordings, {:.1f} minutes in all, at {} Hz.", set->keys().size(), seconds / 60, header.sample_rate);
}

std::unique_ptr<NoiseSet> OpenNoisePack(const std::string& path, NoiseCounters& counters) {
  if (!DiskFile::IsRegular(path)) {
    OpenInput(path);  // It knows best what to say of a missing file.
    Fail("{}: a noise pack must be a regular file, since it is read out of order", path);
  }
  return std::make_unique<NoisePack>(path, counters);
}

}  // namespace doppio::audio
