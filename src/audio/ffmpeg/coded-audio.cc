// The module libdoppio-ffmpeg.so. FFmpeg needs over a hundred other libraries, which take long to load.

extern "C" {
#include <libavcodec/avcodec.h>
#include <libswresample/swresample.h>
}

#include <algorithm>
#include <array>
#include <cmath>
#include <new>
#include <utility>
#include <vector>

#include "audio/decoder.h"
#include "audio/ffmpeg/container.h"
#include "base/context.h"
#include "base/error.h"

namespace doppio::audio {
namespace {

template <typename T>
T* Allocated(T* object) {
  if (object == nullptr) throw std::bad_alloc();
  return object;
}

class CodedAudio final : public Decoder {
 public:
  explicit CodedAudio(ByteReader& bytes) : container_(bytes) {}

  // The first frame tells the format, which a header may leave out or get wrong.
  bool Open() {
    if (!container_.Open()) return false;
    OpenCodec();
    const AVCodecParameters& stated = *container_.stream().codecpar;
    if (!DecodeFrame()) format_ = {std::max(stated.sample_rate, 1), std::max(stated.ch_layout.nb_channels, 1)};
    const int bits = av_get_exact_bits_per_sample(stated.codec_id);
    const double length = std::round(container_.StatedSeconds().value_or(0) * format_.sample_rate);
    const double bytes = length * bits / 8 * format_.channels;
    if (bytes < 1e15 && length < 1e15 && !IsPlaceholder(static_cast<uint64_t>(bytes)))
      format_.length = static_cast<int64_t>(length);
    const bool counts_samples = av_cmp_q(container_.stream().time_base, {1, format_.sample_rate}) == 0;
    exact_ = counts_samples && !container_.Is("ogg") && !container_.Is("mov,mp4,m4a,3gp,3g2,mj2") &&
             (codec_->codec_descriptor->props & AV_CODEC_PROP_LOSSY) == 0;
    format_.seeks_exactly = exact_ && container_.can_seek() && (bits >= 8 || container_.Is("flac"));
    format_.stores_floats =
        bits >= 32 && (codec_->sample_fmt == AV_SAMPLE_FMT_FLT || codec_->sample_fmt == AV_SAMPLE_FMT_DBL);
    return true;
  }

  int64_t Read(std::span<float> out) override {
    size_t done = 0;
    while (done < out.size() && (taken_ < samples_.size() || DecodeFrame())) {
      const size_t count = std::min(out.size() - done, samples_.size() - taken_);
      std::transform(&samples_[taken_], samples_.data() + taken_ + count, &out[done],
                     [](float x) { return 32768 * x; });
      taken_ += count;
      done += count;
    }
    return static_cast<int64_t>(done / format_.channels);
  }

  void Seek(int64_t position) override {
    if (position < begin_ || position > decoded_ + format_.sample_rate) {
      container_.Seek(position);
      avcodec_flush_buffers(codec_.get());
      if (!DecodeFrame() || timestamp_ < 0 || timestamp_ > position) RefuseToSeek(position);
      decoded_ += timestamp_ - begin_;
      begin_ = timestamp_;
    }
    while (decoded_ <= position) {
      if (!DecodeFrame()) RefuseToSeek(position);
    }
    taken_ = (position - begin_) * format_.channels;
  }

  // A lossy coder pads both ends, so its lengths agree only roughly. A tag after the last frame fails to decode.
  int64_t Missing() const override {
    const int64_t slack = exact_ ? 0 : format_.sample_rate / 10 + 2 * longest_frame_;
    const int64_t missing = format_.length > 0 ? format_.length - decoded_ - gaps_ : lost_;
    if (missing > slack) return missing;
    return container_.HasBreak() && (format_.length == 0 || !exact_) ? std::max<int64_t>(longest_frame_, 1) : 0;
  }

 private:
  [[noreturn]] static void RefuseToSeek(int64_t position) {
    Fail("the audio is truncated or damaged before sample {}", position);
  }

  void OpenCodec() {
    const AVStream& stream = container_.stream();
    const AVCodecID id = stream.codecpar->codec_id;  // FFmpeg's own decoder of AMR fails on its pauses.
    const AVCodec* codec = id == AV_CODEC_ID_AMR_NB ? avcodec_find_decoder_by_name("libopencore_amrnb") : nullptr;
    if (codec == nullptr) codec = avcodec_find_decoder(id);
    if (codec == nullptr) {
      Fail(ErrorKind::kUnsupported, "the audio is coded in a way that FFmpeg cannot decode{}",
           container_.Is("nistsphere") ? "; convert this SPHERE file with 'sph2pipe -f wav -p FILE NEW.wav', or in a "
                                         "wav.scp with 'sph2pipe -f wav -p FILE |'"
                                       : "");
    }
    codec_.reset(Allocated(avcodec_alloc_context3(codec)));
    int result = avcodec_parameters_to_context(codec_.get(), stream.codecpar);
    codec_->pkt_timebase = stream.time_base;
    codec_->log_level_offset = AV_LOG_TRACE;
    if (codec->id == AV_CODEC_ID_FLAC) codec_->err_recognition = AV_EF_CRCCHECK | AV_EF_EXPLODE;
    if (result >= 0) result = avcodec_open2(codec_.get(), codec, nullptr);
    if (result < 0) Fail("the header of the audio ({}) is damaged: {}", codec->name, FfmpegReason(result));
  }

  bool DecodeFrame() {
    while (true) {
      int result = avcodec_receive_frame(codec_.get(), frame_.get());
      if (result == AVERROR_EOF) return false;
      if (result >= 0) lost_ += std::exchange(failed_, 0);
      if (result >= 0 && Convert()) return true;
      if (result == AVERROR(EAGAIN))
        result = avcodec_send_packet(codec_.get(), container_.Next(*packet_) ? packet_.get() : nullptr);
      if (result == AVERROR(ENOMEM)) throw std::bad_alloc();
      if (result < 0) failed_ += std::max<int64_t>(longest_frame_, 1);
    }
  }

  // To interleaved floats. Files that were joined may change their rate or channels, and keep those of the first.
  bool Convert() {
    if (frame_->nb_samples <= 0) return false;
    if (format_.channels == 0) {
      format_ = {frame_->sample_rate, frame_->ch_layout.nb_channels};
      av_channel_layout_default(&layout_, format_.channels);
    }
    const std::array<int, 3> kind{frame_->format, frame_->sample_rate, frame_->ch_layout.nb_channels};
    if (kind != kind_) {
      AVChannelLayout layout{};
      av_channel_layout_default(&layout, kind[2]);
      SwrContext* converter = nullptr;
      const bool plausible = kind[1] > 0 && format_.sample_rate / kind[1] < 16 && kind[1] / format_.sample_rate < 16;
      if (plausible)
        swr_alloc_set_opts2(&converter, &layout_, AV_SAMPLE_FMT_FLT, format_.sample_rate, &layout,
                            static_cast<AVSampleFormat>(kind[0]), kind[1], AV_LOG_TRACE, nullptr);
      converter_.reset(converter);
      if (converter == nullptr || swr_init(converter) < 0)
        Fail("the audio is damaged: a frame has {} channels at {} Hz", kind[2], kind[1]);
      kind_ = kind;
    }
    const int room = swr_get_out_samples(converter_.get(), frame_->nb_samples);
    samples_.resize(static_cast<size_t>(std::max(room, 1)) * format_.channels);
    auto* out = reinterpret_cast<uint8_t*>(samples_.data());
    const int count = std::max(0, swr_convert(converter_.get(), &out, room,
                                              const_cast<const uint8_t**>(frame_->extended_data), frame_->nb_samples));
    samples_.resize(static_cast<size_t>(count) * format_.channels);
    NoteTime(count);
    return count > 0;
  }

  // A container with a clock of its own may begin late, or leave silences out, and has lost nothing by that.
  void NoteTime(int count) {
    taken_ = 0;
    begin_ = decoded_;
    decoded_ += count;
    longest_frame_ = std::max<int64_t>(longest_frame_, count);
    timestamp_ = frame_->pts;
    if (exact_ || lost_ > 0 || timestamp_ == AV_NOPTS_VALUE) return;
    if (begin_ > 0 && (container_.Is("mp3") || container_.Is("ogg"))) return;
    const double place = static_cast<double>(timestamp_) * av_q2d(container_.stream().time_base) * format_.sample_rate;
    gaps_ = static_cast<int64_t>(std::clamp(place - static_cast<double>(begin_), 0.0, 1e15));
  }

  Container container_;
  std::unique_ptr<AVCodecContext, FreeWith<avcodec_free_context>> codec_;
  std::unique_ptr<AVPacket, FreeWith<av_packet_free>> packet_{Allocated(av_packet_alloc())};
  std::unique_ptr<AVFrame, FreeWith<av_frame_free>> frame_{Allocated(av_frame_alloc())};
  std::unique_ptr<SwrContext, FreeWith<swr_free>> converter_;
  std::array<int, 3> kind_{};  // What the converter takes.
  AVChannelLayout layout_{};
  bool exact_ = false;  // Whether the stated length is.

  std::vector<float> samples_;  // Of the latest frame.
  size_t taken_ = 0;
  int64_t timestamp_ = 0;

  int64_t begin_ = 0;  // Where that frame lies. These count samples per channel.
  int64_t decoded_ = 0;
  int64_t failed_ = 0;  // They count as lost only if good ones follow.
  int64_t lost_ = 0;
  int64_t gaps_ = 0;
  int64_t longest_frame_ = 0;
};

}  // namespace
}  // namespace doppio::audio

extern "C" doppio::audio::Decoder* DoppioOpenWithFfmpeg(doppio::ByteReader& bytes) {
  // The level is the whole process's, so only a tool may set it.
  [[maybe_unused]] static const bool kQuiet =
      !doppio::CurrentContext().tool.empty() && (av_log_set_level(AV_LOG_QUIET), true);
  auto audio = std::make_unique<doppio::audio::CodedAudio>(bytes);
  return audio->Open() ? audio.release() : nullptr;
}
