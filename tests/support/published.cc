#include "support/published.h"

#include <fmt/core.h>

#include <cmath>

#include "support/data.h"
#include "support/tones.h"

namespace doppio::testing {
namespace {

constexpr int32_t kGaussians = 16;
constexpr int32_t kWidth = 6;

std::string TextOf(const Matrix& matrix, float scale, float offset = 0) {
  std::string text = " [";
  for (int32_t r = 0; r < matrix.rows(); ++r) {
    text += "\n";
    for (const float value : matrix.Row(r)) text += fmt::format(" {}", offset + scale * value);
  }
  return text + " ]\n";
}

}  // namespace

ExtractorTexts RandomExtractor(int32_t input_dim, int32_t ivector_dim) {
  ExtractorTexts texts{
      TextOf(GaussianMatrix(kWidth, 4 * input_dim + 1, 1), 0.2F / std::sqrt(static_cast<float>(input_dim)))};
  texts.gmm = "<DiagGMM>\n<WEIGHTS> [";
  for (int32_t g = 0; g < kGaussians; ++g) texts.gmm += fmt::format(" {}", (g % 2 + 0.5) / kGaussians);
  texts.gmm +=
      fmt::format(" ]\n<MEANS_INVVARS> {}<INV_VARS> {}</DiagGMM>\n", TextOf(GaussianMatrix(kGaussians, kWidth, 2), 1),
                  TextOf(GaussianMatrix(kGaussians, kWidth, 3), 0.1F, 1));
  texts.subspace = fmt::format("<IvectorExtractor> <w> [ ]\n<w_vec> [ ]\n<M> {} ", kGaussians);
  for (int32_t g = 0; g < kGaussians; ++g) texts.subspace += TextOf(GaussianMatrix(kWidth, ivector_dim, 10 + g), 0.2F);
  texts.subspace += "<SigmaInv> ";
  for (int32_t g = 0; g < kGaussians; ++g) {
    texts.subspace += "[\n";
    for (int32_t r = 0; r < kWidth; ++r) {
      for (int32_t c = 0; c < r; ++c) texts.subspace += fmt::format("{} ", 0.05 * ((g + r + c) % 3 - 1));
      texts.subspace += r + 1 < kWidth ? "1.5\n" : "0.8 ]\n";
    }
  }
  texts.subspace += "<IvectorOffset> 5 </IvectorExtractor>\n";
  return texts;
}

std::string WriteExtractor(const Workspace& work, const std::string& folder, const std::string& features,
                           int32_t ivector_dim) {
  const std::string dim =
      work.Run(fmt::format("mkdir -p {0}; compute-cmvn-stats {1} {0}/global_cmvn.stats; feat-to-dim {1} -", folder,
                           features))
          .out;
  const ExtractorTexts texts = RandomExtractor(std::stoi(dim), ivector_dim);
  work.Write(folder + "/final.mat", texts.lda);
  work.Write(folder + "/final.dubm", texts.gmm);
  work.Write(folder + "/final.ie", texts.subspace);
  work.Write(folder + "/splice.conf", "--left-context=1\n--right-context=2\n");
  work.Write(folder + "/online_cmvn.conf", "# The defaults\n");
  return fmt::format(
      "--lda-matrix={0}/final.mat\n--global-cmvn-stats={0}/global_cmvn.stats\n--cmvn-config={0}/online_cmvn.conf\n"
      "--splice-config={0}/splice.conf\n--diag-ubm={0}/final.dubm\n--ivector-extractor={0}/final.ie\n",
      folder);
}

void WriteVoskModel(const Workspace& work) {
  WriteToneCorpus(work, "train", 60, 1);
  WriteToneCorpus(work, "test", 12, 2);
  work.Run(kFitTones + R"sh(--num-epochs=15 --conditions=0 --optimizer=natural-gradient \
      --initial-learning-rate=0.003 train own
    nnet3-export --static-graph own vosk
    rm vosk/am/tree vosk/graph/phones.txt
    echo --dither=0 >>vosk/conf/fbank.conf
    compute-fbank-feats --config=vosk/conf/fbank.conf scp:test/wav.scp ark:test.ark
    awk '{ all[$2] = all[$2] " " $1 } END { for (s in all) print s all[s] }' test/utt2spk | sort >spk2utt
    pdfs=$(nnet3-am-info vosk/am/final.mdl | awk '$1 == "num-pdfs:" { print $2 }')
    cat >adapt.config <<END
input-node name=ivector dim=4
component name=adapt type=AffineComponent input-dim=4 output-dim=$pdfs param-stddev=0.05 bias-stddev=0
component-node name=adapt component=adapt input=ReplaceIndex(ivector, t, 0)
output-node name=output input=Sum(output.affine, adapt)
END
    nnet3-am-copy --nnet-config=adapt.config vosk/am/final.mdl vosk/am/final.mdl)sh");
  work.Write("ivector.conf", WriteExtractor(work, "vosk/ivector", "ark:test.ark", 4) + "--max-count=100\n");
}

// The static graph stands in for HCLr, and Gr is a bigram that knows only "be be".
void WriteLookAheadModel(const Workspace& work, const std::string& name, const std::string& type) {
  work.Run(fmt::format("cp -r vosk {0}; cd {0}/graph; type={1}; convert='{2}'", name, type, kFstConvert) + R"sh(
    $convert --fst_type=olabel_lookahead --save_relabel_opairs=pairs HCLG.fst HCLr.fst
    awk 'NR == FNR { new[$1] = $2; next } $2 == 0 { print } $2 in new { print $1, new[$2] }' pairs words.txt >new.txt
    {
      echo "0 1 <eps> <eps> 0.1"
      state=2
      for word in be bad cab dec ace; do
        printf '%s\n' "1 $state $word $word 0.5" "$state 1 <eps> <eps> 0.2"
        state=$((state + 1))
      done
      printf '%s\n' "2 2 be be 0.3" "1 0.4"
    } >G.txt
    if [[ $type == ngram ]]; then
      fstcompile --isymbols=new.txt --osymbols=new.txt --keep_osymbols G.txt && rm words.txt
    else
      fstcompile --isymbols=new.txt --osymbols=words.txt G.txt
    fi | fstarcsort | $convert --fst_type=$type >Gr.fst
    echo 100000 >disambig_tid.int
    rm HCLG.fst pairs new.txt G.txt)sh");
}

void WriteOnlineFolder(const Workspace& work, const std::string& name) {
  work.Run(fmt::format("mkdir -p {0}/conf; cd {0}", name) + R"sh(
    cp ../vosk/am/final.mdl ../own/phones.txt .
    cp -r ../vosk/ivector ivector_extractor
    cp -r ../own/graph graph_tones
    cp ../vosk/conf/fbank.conf ../vosk/ivector/*.conf conf
    echo 3 >frame_subsampling_factor
    sed -E 's,=vosk/ivector/(.*\.conf),=/far/away/conf/\1,; s,=vosk/ivector,=/far/away/ivector_extractor,' ../ivector.conf >conf/ivector_extractor.conf
    printf '%s\n' --feature-type=fbank --fbank-config=/far/away/conf/fbank.conf --ivector-extraction-config=/far/away/conf/ivector_extractor.conf >conf/online.conf
    grep silence-phones ../vosk/conf/model.conf >>conf/online.conf)sh");
}

}  // namespace doppio::testing
