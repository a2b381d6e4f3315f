#include "audio/ffmpeg/container.h"

extern "C" {
#include <libavutil/avstring.h>
#include <libavutil/intreadwrite.h>
#include <libavutil/parseutils.h>
}

#include <array>
#include <new>
#include <numeric>
#include <span>

#include "base/error.h"

namespace doppio::audio {
namespace {

// Only kinds that hold their own sound: no playlists, and none that is merely guessed from bare samples.
constexpr const char* kKinds =
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dss,eac3,flac,flv,gsm,ircam,loas,matroska,mov,mp3,mpeg,mpegts,nistsphere,ogg,"
    "shn,sox,tta,voc,w64,wav,wv";

constexpr size_t kLongestOggPage = 1 << 16;

// FFmpeg takes half a page for the end of the file.
bool EndsInsideOggPage(std::string_view tail) {
  constexpr size_t kFixedPart = 27;  // Its last byte counts the sizes that follow.
  const size_t start = tail.rfind(std::string_view("OggS\0", 5));
  if (start == std::string_view::npos) return false;
  const std::string_view page = tail.substr(start);
  if (page.size() < kFixedPart) return true;
  const size_t count = static_cast<unsigned char>(page[kFixedPart - 1]);
  const std::string_view sizes = page.substr(kFixedPart, count);
  return page.size() <
         std::accumulate(
             sizes.begin(), sizes.end(), kFixedPart + count, [](size_t sum, unsigned char size) { return sum + size; });
}

}  // namespace

std::string FfmpegReason(int code) {
  std::array<char, AV_ERROR_MAX_STRING_SIZE> text{};
  return av_make_error_string(text.data(), text.size(), code);
}

int Container::ReadBytes(void* self, uint8_t* out, int size) {
  Container& container = *static_cast<Container*>(self);
  try {
    const uint64_t offset = container.bytes_->offset();
    const size_t count = container.bytes_->ReadSome(out, size);
    for (const uint64_t place : container.unknown_sizes_) {
      if (place - offset < count) out[place - offset] = 0x7F;
    }
    std::string& tail = container.tail_;
    if (tail.size() > 4 * kLongestOggPage) tail.erase(0, tail.size() - kLongestOggPage);
    tail.append(reinterpret_cast<const char*>(out), count);
    return count > 0 ? static_cast<int>(count) : AVERROR_EOF;
  } catch (...) {
    container.failure_ = std::current_exception();
    return AVERROR(EIO);
  }
}

int64_t Container::SeekBytes(void* self, int64_t offset, int whence) {
  Container& container = *static_cast<Container*>(self);
  ByteReader& bytes = *container.bytes_;
  try {
    if (whence == AVSEEK_SIZE)
      return static_cast<int64_t>(bytes.offset() + bytes.BytesLeft().value_or(0) - container.base_);
    if ((whence & ~AVSEEK_FORCE) != SEEK_SET || offset < 0) return AVERROR(EINVAL);
    bytes.Seek(container.base_ + offset);
    container.tail_.clear();
    return offset;
  } catch (...) {
    container.failure_ = std::current_exception();
    return AVERROR(EIO);
  }
}

void Container::FreeIo(AVIOContext** io) {
  av_free((*io)->buffer);
  avio_context_free(io);
}

int Container::Checked(int result) const {
  if (failure_) std::rethrow_exception(failure_);
  if (result == AVERROR(ENOMEM)) throw std::bad_alloc();
  return result;
}

void Container::StartIo() {
  constexpr int kBufferSize = 1 << 15;
  auto* buffer = static_cast<uint8_t*>(av_malloc(kBufferSize));
  if (buffer != nullptr)
    io_.reset(avio_alloc_context(buffer, kBufferSize, 0, this, ReadBytes, nullptr, can_seek() ? SeekBytes : nullptr));
  if (buffer == nullptr || !io_) throw std::bad_alloc();
}

void Container::HoldInMemory() {
  std::string all;
  std::array<uint8_t, 1 << 14> piece{};
  for (int count = 0; (count = Checked(avio_read(io_.get(), piece.data(), piece.size()))) > 0;)
    all.append(reinterpret_cast<const char*>(piece.data()), count);
  bytes_ = &held_.emplace(OpenString(std::move(all)), "");
  base_ = 0;
  StartIo();
}

// Into a pipe, ffmpeg writes AIFF with sizes of 0, which it cannot read. A killed recorder leaves sizes that are too
// small.
void Container::FindFalseAiffSizes() {
  constexpr size_t kLongestHeader = 4096;
  if (bytes_->Peek(4) != "FORM") return;
  const std::string_view start = bytes_->Peek(kLongestHeader);
  const size_t chunk = start.find("SSND");
  if (chunk == std::string_view::npos || chunk + 8 > start.size()) return;
  const auto size_at = [&](size_t at) -> uint64_t { return AV_RB32(start.data() + at); };
  const bool stale =
      size_at(4) == chunk + size_at(chunk + 4) && size_at(4) + kLongestHeader < bytes_->BytesLeft().value_or(0);
  if (stale || size_at(4) == 0) unknown_sizes_ = {base_ + 4, base_ + chunk + 4};
}

bool Container::Open() {
  FindFalseAiffSizes();
  StartIo();
  const AVInputFormat* kind = nullptr;
  const int score = Checked(av_probe_input_buffer2(io_.get(), &kind, "", nullptr, 0, 0));
  if (score <= 1 || av_match_list(kind->name, kKinds, ',') <= 0) return false;
  if (!can_seek() && av_match_list(kind->name, "mov,caf,ape", ',') > 0) HoldInMemory();  // The index may come last.

  AVFormatContext* format = avformat_alloc_context();
  if (format == nullptr) throw std::bad_alloc();
  format->pb = io_.get();
  format->io_open = [](AVFormatContext*, AVIOContext**, const char*, int, AVDictionary**) { return AVERROR(EPERM); };
  format->protocol_whitelist = av_strdup("none");
  const int result = avformat_open_input(&format, "", kind, nullptr);  // It frees the context if it fails.
  format_.reset(format);
  if (Checked(result) < 0)
    Fail("the audio is truncated or damaged: it cannot be opened as {} ({})", kind->long_name, FfmpegReason(result));
  ChooseStream();
  return true;
}

// The default one, or else the first.
void Container::ChooseStream() {
  if ((format_->ctx_flags & AVFMTCTX_NOHEADER) != 0) Checked(avformat_find_stream_info(format_.get(), nullptr));
  const auto is_default = [](const AVStream* stream) { return (stream->disposition & AV_DISPOSITION_DEFAULT) != 0; };
  for (AVStream* stream : std::span(format_->streams, format_->nb_streams)) {
    stream->discard = AVDISCARD_ALL;
    if (stream->codecpar->codec_type != AVMEDIA_TYPE_AUDIO) continue;
    if (stream_ == nullptr || (is_default(stream) && !is_default(stream_))) stream_ = stream;
  }
  if (stream_ == nullptr) Fail("this file of the kind {} has no sound", format_->iformat->long_name);
  stream_->discard = AVDISCARD_DEFAULT;
}

// The length of a whole film says little of its sound's, and for the other kinds FFmpeg only guesses.
std::optional<double> Container::StatedSeconds() const {
  if (av_match_list(format_->iformat->name, "aiff,ape,au,caf,flac,matroska,mov,mp3,nistsphere,ogg,sox,tta,w64", ',') <=
      0)
    return std::nullopt;
  if (!unknown_sizes_.empty()) return std::nullopt;
  if (stream_->duration > 0) return static_cast<double>(stream_->duration) * av_q2d(stream_->time_base);
  int64_t microseconds = format_->nb_streams == 1 ? format_->duration : 0;
  if (const AVDictionaryEntry* tag = av_dict_get(stream_->metadata, "DURATION", nullptr, 0); tag && microseconds <= 0)
    av_parse_time(&microseconds, tag->value, 1);
  return microseconds > 0 ? std::optional(static_cast<double>(microseconds) / AV_TIME_BASE) : std::nullopt;
}

bool Container::Next(AVPacket& packet) {
  while (true) {
    av_packet_unref(&packet);
    const int result = Checked(av_read_frame(format_.get(), &packet));
    if (result == AVERROR(EAGAIN) && avio_feof(io_.get()) == 0) continue;
    if (result < 0) {
      broke_off_ |= result != AVERROR_EOF && avio_feof(io_.get()) == 0;
      return false;
    }
    if (packet.stream_index != stream_->index) continue;
    constexpr int64_t kLongestFraming = 2048;
    if (format_->nb_streams == 1 && Is("matroska,webm"))
      broke_off_ |= packet_end_ > 0 && packet.pos > packet_end_ + kLongestFraming;
    packet_end_ = std::max(packet_end_, packet.pos) + packet.size;
    return true;
  }
}

void Container::Seek(int64_t timestamp) {
  if (Checked(av_seek_frame(format_.get(), stream_->index, timestamp, AVSEEK_FLAG_BACKWARD)) < 0)
    Fail("the audio is truncated or damaged: it cannot be read from the middle");
}

bool Container::HasBreak() const { return broke_off_ || (Is("ogg") && EndsInsideOggPage(tail_)); }

}  // namespace doppio::audio
