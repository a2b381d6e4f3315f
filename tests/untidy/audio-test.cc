#include "audio/band-meter.h"
#include "audio/downmix.h"
#include "audio/resample.h"
#include "base/random.h"
#include "data/utterance-reader.h"
#include "io/file.h"
#include "support/wav-file.h"
#include "untidy/fixture.h"

namespace doppio::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::Not;

const std::string kSentence = "cab be dec ace bad be cab";

struct Kind {
  std::string writer;  // It lacks the name of its output.
  bool lossless;
  bool to_pipes = true;
  bool shows_a_cut = true;
};

const std::string kFfmpeg = "ffmpeg -v error -y -i in.wav ";
const std::vector<Kind> kKinds{
    {kFfmpeg + "-f wav", true},
    {kFfmpeg + "-c:a pcm_s24le -f wav", true},
    {kFfmpeg + "-c:a pcm_f32le -rf64 always -f wav", true},
    {kFfmpeg + "-f flac", true},
    {kFfmpeg + "-c:a flac -f ogg", true},
    {kFfmpeg + "-f aiff", true},
    {kFfmpeg + "-c:a alac -f ipod", true, false},
    {"sox -V1 in.wav -t wav", true},
    {"sox -V1 in.wav -t flac", true},
    {"sox -V1 in.wav -t aiff", true},
    {"sox -V1 in.wav -t au", true},
    {"sox -V1 in.wav -t sph", true},
    {kFfmpeg + "-q:a 4 -f mp3", false},
    {kFfmpeg + "-id3v2_version 0 -write_xing 0 -f mp3", false, true, false},
    {kFfmpeg + "-f adts", false, true, false},
    {kFfmpeg + "-f ipod", false, false},
    {kFfmpeg + "-movflags +faststart -f mp4", false, false},
    {kFfmpeg + "-movflags frag_keyframe+empty_moov -f mp4", false},
    {kFfmpeg + "-c:a libvorbis -f ogg", false},
    {kFfmpeg + "-c:a libopus -f ogg", false},
    {kFfmpeg + "-c:a libopus -f webm", false},
    {kFfmpeg + "-ar 8000 -ac 1 -f gsm", false, true, false},
    {kFfmpeg + "-ar 8000 -ac 1 -c:a libgsm_ms -f wav", false},
    {kFfmpeg + "-ar 8000 -c:a pcm_mulaw -f wav", false},
    {kFfmpeg + "-ar 8000 -c:a pcm_alaw -f au", false},
    {"sox -V1 in.wav -r 8000 -e mu-law -t sph", false},
    {kFfmpeg + "-c:a adpcm_ima_wav -f wav", false},
};

audio::Wave Load(const std::string& rxfilename) {
  ByteReader bytes = OpenInput(rxfilename);
  return audio::ReadWave(bytes);
}

audio::Wave Decode(const std::string& file) {
  ByteReader bytes(OpenString(file), "test");
  return audio::ReadWave(bytes);
}

std::string Speech() { return WavBytes(SpeakTones(kSentence, 8000, 3).samples, 8000).substr(44); }
using WavFile = WavFileOf<Speech>;

TEST_F(Untidy, EveryKindOfAudioGivesItsLengthAndWords) {
  constexpr std::array kRates{8000, 16000, 22050, 44100, 48000};
  Train();
  Random random(17);
  std::string script;
  std::vector<std::pair<std::string, std::string>> twins;  // Must give the same words.
  for (size_t i = 0; i < kKinds.size(); ++i) {
    const Kind& kind = kKinds[i];
    SCOPED_TRACE(kind.writer);
    const int32_t rate = kRates[random.Integer(kind.lossless ? 0 : 1, kRates.size() - 1)];  // Coders pad by samples.
    const Vector samples = SpeakTones(kSentence, rate, static_cast<int64_t>(i)).samples;
    Matrix channels(random.Integer(1, 2), static_cast<int32_t>(samples.size()));
    for (int32_t c = 0; c < channels.rows(); ++c) std::copy(samples.begin(), samples.end(), channels.Row(c).begin());
    work_.Write("in.wav", WavBytes(channels, rate));
    work_.Run(fmt::format("cp in.wav source{0}; {1} file{0}; {2}", i, kind.writer,
                          kind.to_pipes ? fmt::format("{} - | cat >streamed{}", kind.writer, i) : ""));
    for (const std::string stem : {"file", "streamed"}) {
      const std::string name = fmt::format("{}{}", stem, i);
      if (!work_.Exists(name)) continue;
      for (const std::string& input : {work_.Path(name), "cat " + work_.Path(name) + " |"}) {
        const audio::Wave wave = Load(input);
        EXPECT_EQ(wave.missing_samples, 0) << input;
        EXPECT_NEAR(wave.seconds(), static_cast<double>(samples.size()) / rate, 0.15) << input;
        EXPECT_TRUE(!kind.lossless || wave.samples == channels) << input;
      }
      const std::string twin = kind.lossless ? fmt::format("source{}", i) : name + ".wav";
      if (!kind.lossless) work_.Run(fmt::format("ffmpeg -v error -i {} {}", name, twin));
      script += fmt::format("{0} {0}\n{0}-piped cat {0} |\n{0}-twin {1}\n", name, twin);
      twins.insert(twins.end(), {{name, name + "-twin"}, {name + "-piped", name + "-twin"}});
    }
    const std::string whole = work_.Read(fmt::format("file{}", i));
    work_.Write("cut", whole.substr(0, whole.size() * 3 / 4));
    if (kind.shows_a_cut) {
      EXPECT_THAT(Refusal("nnet3-transcribe model cut"), Mentions("cut", "truncated"));
    }
  }
  work_.Run("mkdir all");
  work_.Write("all/wav.scp", script);
  work_.Run("nnet3-transcribe --run-commands model all >words");
  const auto words = ReadTable<std::vector<std::string>>("ark:" + work_.Path("words"));
  int right = 0;
  for (const auto& [ours, theirs] : twins) {
    EXPECT_EQ(words.at(ours), words.at(theirs)) << ours;
    right += Join(words.at(ours), " ") == kSentence ? 1 : 0;
  }
  EXPECT_GT(2 * right, std::ssize(twins));  // The tones' model has never heard a lossy coder.
}

TEST(UntidyWav, IsReadPastAStaleLength) {
  const Workspace work;
  const audio::Wave whole = Decode(WavFile().Bytes());
  for (const int64_t size : {0, 2, 1001, 16000, static_cast<int>(Speech().size()) - 400}) {
    const std::string path = work.Write("a.wav", WavFile{.riff_size = size + 36, .data_size = size}.Bytes());
    EXPECT_EQ(Load(path).samples, whole.samples) << size;
    EXPECT_EQ(Load("cat " + path + " |").samples, whole.samples) << size;
    data::Utterance last = data::UtteranceOfFile(path);
    last.segment = {1.25, -1};
    EXPECT_EQ(data::UtteranceReader().ReadAudio(last).samples, audio::CutSegment(whole, {1.25, -1}).samples) << size;
  }
}

TEST(UntidyWav, IsNotReadIntoItsTagsAndPadding) {
  const Matrix samples = Decode(WavFile().Bytes()).samples;
  for (const std::string& tail : {"LIST" + Number(12, 4) + "INFOINAM" + Number(0, 4), "TAG" + std::string(125, 'x'),
                                  "ID3\3" + std::string(9000, '\0'), std::string(1000, '\0'), std::string("\r\n")}) {
    EXPECT_EQ(Decode(WavFile().Bytes() + tail).samples, samples) << Printable(tail);
  }
  EXPECT_EQ(Decode(WavFile().Bytes() + WavFile().Bytes()).length(), 2 * samples.cols());
  EXPECT_THAT(ErrorOf([] { Decode(WavFile().Bytes() + WavFile{.rate = 8000}.Bytes()); }), Mentions("another format"));
}

TEST(UntidyWav, MayHaveFloatsOnTheSixteenBitScale) {
  Vector samples(20000);
  for (size_t i = 0; i < samples.size(); ++i) samples[i] = i % 3 == 0 ? 0.5F : -1;  // Silence, that could be loud.
  for (const float sample : SpeechLikeSamples(5000, 1)) samples.push_back(sample);
  const std::string bytes(reinterpret_cast<const char*>(samples.data()), samples.size() * sizeof(float));
  EXPECT_EQ(Decode(WavFile{.format = 3, .bits = 32, .data = bytes}.Bytes()).samples, Matrix(1, 25000, samples));
  EXPECT_EQ(Decode(WavFile{.format = 3, .bits = 32, .data = bytes.substr(0, 80000)}.Bytes()).samples(0, 0), 16384);

  Vector clicked(5000, 0.25F);
  clicked[100] = 100;
  const std::string normal(reinterpret_cast<const char*>(clicked.data()), clicked.size() * sizeof(float));
  EXPECT_EQ(Decode(WavFile{.format = 3, .bits = 32, .data = normal}.Bytes()).samples(0, 0), 8192);
}

TEST(UntidyAudio, SegmentsOfFlacAndSphereAreThoseOfTheWhole) {
  const Workspace work;
  const audio::Wave whole = Load(work.Write("a.wav", WavBytes(Matrix(2, 200000, SpeechLikeSamples(400000, 1)), 16000)));
  work.Run("sox a.wav a.flac; sox a.wav a.sph; sox a.wav a.aiff");
  Random random(1);
  for (const char* name : {"a.wav", "a.flac", "a.sph", "a.aiff"}) {
    data::Utterance utterance = data::UtteranceOfFile(work.Path(name));
    for (int i = 0; i < 20; ++i) {
      const double begin = 12 * random.Uniform();
      utterance.segment = {begin, begin + 0.4, random.Integer(-1, 1)};
      EXPECT_EQ(data::UtteranceReader().ReadAudio(utterance).samples,
                audio::CutSegment(whole, *utterance.segment).samples)
          << name << " at " << begin;
    }
  }
}

TEST(UntidyAudio, AReaderSeeksBackAfterALongRead) {
  std::string text;
  for (int i = 0; i < 20000; ++i) text += std::to_string(i);
  ByteReader bytes(OpenString(text), "test");
  std::string piece(30000, ' ');
  bytes.Peek();
  bytes.Read(piece.data(), piece.size());
  bytes.Seek(29000);
  EXPECT_EQ(bytes.Peek(50), text.substr(29000, 50));
}

TEST(UntidyAudio, AWholeFileIsNotCalledCutAndAHoleIsNoticed) {
  const Workspace work;
  const int32_t length = Load(work.Write("a.wav", WavFile{.data = Speech() + Speech() + Speech()}.Bytes())).length();
  work.Run(
      "for kind in mp3 opus webm aac aiff; do ffmpeg -v error -i a.wav a.$kind; done; ffmpeg -v error -ss 1.3 -i a.mp3 "
      "-c copy b.mp3");
  EXPECT_EQ(Load(work.Path("b.mp3")).missing_samples, 0);
  const std::string art = "APETAGEX" + WavBytes(SpeechLikeSamples(9000, 1), 8000).substr(44);
  EXPECT_EQ(Decode(work.Read("a.aac") + art).missing_samples, 0);
  for (const char* name : {"a.mp3", "a.opus", "a.webm"}) {
    std::string file = work.Read(name);
    std::fill_n(&file[file.size() / 3], file.size() / 4, '\0');
    EXPECT_GT(Decode(file).missing_samples, 0) << name;
  }
  EXPECT_EQ(Decode(work.Read("a.aiff") + std::string(8000, '\1')).length(), length + 4000);
}

TEST(UntidyAudio, APlaylistIsNotFollowed) {
  const Workspace work;
  work.Write("a.wav", WavFile().Bytes());
  work.Run("ffmpeg -v error -i a.wav a.ts");
  for (const std::string& list :
       {"ffconcat version 1.0\nfile " + work.Path("a.wav") + "\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:3,\n" + work.Path("a.ts") + "\n#EXT-X-ENDLIST\n"}) {
    EXPECT_THAT(ErrorOf([&] { Decode(list); }), Mentions("found the text"));
  }
}

TEST(Downmix, TurnsRoundOnlyTheChannelsThatWouldCancel) {
  const Vector speech = SpeechLikeSamples(4000, 1);
  for (const std::vector<float>& gains :
       {std::vector{1.0F, -1.0F}, {1.0F, 0.5F}, {0, -1}, {1, -0.5F, 1, -1.5F}, {0, 1, -1}}) {
    audio::Wave wave{8000, Matrix(static_cast<int32_t>(gains.size()), 4000)};
    float sum = 0;
    for (int32_t c = 0; c < wave.channels(); ++c) {
      for (int32_t i = 0; i < 4000; ++i) wave.samples(c, i) = gains[c] * speech[i];
      sum += std::abs(gains[c]);
    }
    audio::Downmix(wave);
    EXPECT_NEAR(std::abs(wave.samples(0, 100) / speech[100]), sum / static_cast<float>(gains.size()), 1e-5);
  }
}

TEST(Downmix, FollowsAChangeOfPhaseUnderAHum) {
  const Vector speech = SpeechLikeSamples(48000, 1);
  audio::Wave wave{8000, Matrix(2, 48000)};
  const auto hum = [](int32_t i) { return 5000 * std::sin(static_cast<float>(i) / 25); };
  for (int32_t i = 0; i < 48000; ++i) {
    wave.samples(0, i) = hum(i) + speech[i];
    wave.samples(1, i) = hum(i) + (i < 24000 ? speech[i] : -speech[i]);
  }
  audio::Downmix(wave);
  EXPECT_NEAR(wave.samples(0, 20000), hum(20000) + speech[20000], 0.01);
  EXPECT_LT(RelativeError(wave.samples.Row(0).last(12000), std::span(speech).last(12000)), 1e-5);
}

TEST(BandMeter, FindsAnEmptyTopAtAnyRate) {
  Random random(1);
  for (const int32_t rate : {16000, 44100}) {
    for (const int32_t source_rate : {8000, 16000}) {
      Vector samples(source_rate);
      for (float& sample : samples) sample = 1000 * random.Gaussian();
      samples = audio::Resample(samples, source_rate, rate);
      for (float& sample : samples) sample = std::round(sample);
      audio::BandMeter meter;
      meter.Add({rate, Matrix(1, rate, samples)});
      EXPECT_NEAR(std::min(meter.Top(), 8000.0F), source_rate / 2.0, 300) << rate;
    }
  }
}

TEST_F(Untidy, OddChannelsAndANarrowBandAreTranscribed) {
  Train();
  const Vector samples = SpeakTones(kSentence, 8000, 3).samples;
  Matrix opposed(2, static_cast<int32_t>(samples.size()));
  for (int32_t i = 0; i < opposed.cols(); ++i) opposed(1, i) = -(opposed(0, i) = samples[i]);
  work_.Write("a.wav", WavBytes(opposed, 8000));
  EXPECT_EQ(Words("nnet3-transcribe model a.wav"), kSentence);
  EXPECT_THAT(work_.Run("nnet3-transcribe --partial model - <a.wav").out, Mentions("cab be dec"));
  EXPECT_THAT(work_.Run("nnet3-transcribe model a.wav").err, Not(Mentions("WARNING")));

  work_.Write("low.wav", WavBytes(SpeakTones("cab", 6000, 3).samples, 6000));
  const std::string log = work_.Run("nnet3-transcribe model low.wav low.wav a.wav").err;
  EXPECT_THAT(log, Mentions("'low.wav' is sampled at 6000 Hz", "3800 Hz"));
  EXPECT_EQ(log.find("WARNING"), log.rfind("WARNING"));
}

TEST_F(Untidy, WhatIsSkippedFailsTheRunAndCountsAsErrors) {
  Train();
  work_.Write("a.wav", WavBytes(SpeakTones("cab", 8000, 3).samples, 8000));
  work_.Run("mkdir d; head -c 5000 a.wav >cut.wav; printf 'r a.wav\\nq cut.wav\\n' >d/wav.scp");
  work_.Write("d/segments", "a r 0 -1\nb r -0.01 0.4\nc r 0,1 0,4\nd gone 0 1\ne q 0 -1\n");
  work_.Write("d/text", "a Cab!\nb cab\nc cab cab\nd cab\ne cab\n");
  const CommandResult result = work_.Try("nnet3-transcribe model d");
  EXPECT_EQ(result.out, "a cab\n");
  EXPECT_THAT(result.err, Mentions("[ 5 / 6,"));
  EXPECT_THAT(result.Errors(), ElementsAre(Mentions("4 of 5 utterances")));
  EXPECT_THAT(Refusal("nnet3-align model d"), Mentions("4 of 5 utterances"));
  EXPECT_THAT(work_.Run("echo k cut.wav | wav-copy scp:- ark:/dev/null").err, Mentions("WARNING", "truncated"));
}

TEST_F(Untidy, AdviceAboutInputsWorks) {
  Train();
  EXPECT_THAT(Refusal("nnet3-transcribe model train/wav.scp"), Mentions("give the folder"));
  EXPECT_THAT(Refusal("nnet3-transcribe model 'cat a.wav |'"), Mentions("give - as the audio"));
  work_.Write("a.pcm", Speech());
  work_.Write("a.txt", kSentence);
  EXPECT_THAT(Refusal("nnet3-transcribe model a.pcm"), Mentions("--raw-rate"));
  EXPECT_EQ(Words("nnet3-transcribe --raw-rate=8000 model a.pcm"), kSentence);
  EXPECT_THAT(Refusal("nnet3-transcribe --raw-rate=8000 --output-dir=. model a.pcm"),
              Mentions("a.txt", "not replaced"));
  EXPECT_THAT(Refusal("nnet3-align model a.pcm a.txt"), Mentions("--raw-rate"));
  EXPECT_THAT(work_.Run("nnet3-align --raw-rate=8000 model a.pcm a.txt").out, Mentions(" dec"));
  EXPECT_THAT(Refusal("compute-mfcc-feats --sample-frequency=8000 scp:train/wav.scp ark:f; nnet3-compute "
                      "model/final.mdl ark:f ark:o"),
              Mentions("13", "40", "mfcc_hires.conf"));
}

}  // namespace
}  // namespace doppio::testing
