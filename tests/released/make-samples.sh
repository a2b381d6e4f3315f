#!/usr/bin/env bash
# Makes a folder with a small file of each format that the tools on the PATH write, from inputs/, whose audio is made-up
# tones. Its readings.txt lists commands that open those files, each after the name of the file that has its output.
# Run this once for a release that adds or changes a format. Never change the folder of an earlier release. The files
# and readings of formats that have not changed may be left out.
#
# usage: tests/released/make-samples.sh <version>
set -euo pipefail
cd "$(dirname "$0")"
mkdir "$1"
cd "$1"
ln -s ../inputs inputs
trap 'rm -f inputs' EXIT
export OMP_NUM_THREADS=1
mkdir expected

# reading <command>: keeps what the command prints now.
reading() {
  local name
  printf -v name expected/%02d.txt $((++readings))
  bash -eo pipefail -c "$1" >"$name"
  echo "$name $1" >>readings.txt
}

# forms <name> <command that reads FILE and prints text>: for a binary file, and a text file made from it.
forms() {
  bash -eo pipefail -c "${2//FILE/$1}" >"$1.txt"
  printf '%s\n' "$1.txt ${2//FILE/$1}" "$1.txt ${2//FILE/$1.txt}" >>readings.txt
}

readings=0
wavs=scp:inputs/data/wav.scp
fbank="compute-fbank-feats --config=inputs/fbank.conf"

# Audio and features
head -n 1 inputs/data/wav.scp | wav-perturb-to-lengths --speed=2 scp:- ark:wav.ark
reading "$fbank ark:wav.ark ark,t:-"
head -n 1 inputs/data/wav.scp | wav-pack-noise --sample-frequency=8000 scp:- noise.pack
reading "wav-add-noise --probability=1 noise.pack ark:wav.ark ark:- | $fbank ark:- ark,t:-"
$fbank $wavs ark,scp:feats.ark,feats.scp
forms feats.ark "copy-feats ark:FILE ark,t:-"
echo "feats.ark.txt copy-feats scp:feats.scp ark,t:-" >>readings.txt
for method in 2 3 5; do
  $fbank ark:wav.ark ark:- | copy-feats --compress=true --compression-method=$method ark:- "ark:compressed$method.ark"
  reading "copy-feats ark:compressed$method.ark ark,t:-"
done
$fbank --output-format=htk ark:wav.ark ark:htk.ark
reading "copy-feats --htk-in=true ark:htk.ark ark,t:-"
compute-cmvn-stats scp:feats.scp cmvn.mat
reading "head -n 1 feats.scp | apply-cmvn --norm-vars=true cmvn.mat scp:- ark,t:-"

# Languages, trees and graphs
prepare-lang --position-dependent-phones=false inputs/lexicon.txt lang
text-to-ids lang/words.txt ark:inputs/data/text ark:words.ark
reading "ids-to-text lang/words.txt ark:words.ark ark,t:-"
ids-to-phones lang ark:words.ark ark:phones.ark
reading "ids-to-phones --edge-silprob=1 --between-silprob=0 lang ark:words.ark ark,t:-"
estimate-ngram --order=2 ark:inputs/data/text lm.arpa
arpa2fst --disambig-symbol='#0' --read-symbol-table=lang/words.txt lm.arpa G.fst
make-flat-start-tree --type=mono lang tree transitions
reading "tree-info tree"
forms transitions "copy-transition-model --binary=false FILE -"
chain-est-phone-lm --ngram-order=2 --no-prune-ngram-order=2 ark:phones.ark phone_lm.fst
chain-make-den-fst tree transitions phone_lm.fst den.fst normalization.fst
compile-train-graphs tree transitions lang/L.fst ark:words.ark ark:graphs.ark
graph="make-decoding-graph --read-disambig-syms=lang/phones/disambig.int lang/L_disambig.fst"
$graph G.fst tree transitions HCLG.fst

# Models and examples
nnet3-init inputs/all-types.config all-types.raw
forms all-types.raw "nnet3-copy --binary=false FILE -"
context="--left-context=4 --right-context=4 --frame-subsampling-factor=3"
# shellcheck disable=SC2086
nnet3-chain-e2e-get-egs --num-frames=-1 $context normalization.fst scp:feats.scp ark:graphs.ark transitions ark:e2e.cegs
nnet3-xconfig --num-targets=8 inputs/network.xconfig - | nnet3-init - - |
  nnet3-chain-train --use-gpu=no - den.fst "ark:for i in {1..50}; do cat e2e.cegs; done |" - |
  nnet3-am-init transitions - final.mdl
forms final.mdl "nnet3-am-copy --binary=false FILE -"
reading "head -n 1 feats.scp | nnet3-compute --use-gpu=no --frame-subsampling-factor=3 final.mdl scp:- ark,t:-"
forms e2e.cegs "nnet3-chain-copy-egs ark:FILE ark,t:-"
objective="nnet3-chain-compute-prob final.mdl"
figure="2>&1 | sed -n 's/.*Overall log-probability//p'"
reading "$objective den.fst ark:e2e.cegs $figure"
reading "chain-make-den-fst tree transitions phone_lm.fst new.fst /dev/null; $objective new.fst ark:e2e.cegs $figure"

# Alignments, labels and lattices
search="--acoustic-scale=1 --frame-subsampling-factor=3 final.mdl"
# shellcheck disable=SC2086
nnet3-align-compiled --use-gpu=no $search ark:graphs.ark scp:feats.scp ark:ali.ark
reading "ali-to-phones final.mdl ark:ali.ark ark,t:-"
reading "nnet3-align-compiled --use-gpu=no $search ark:graphs.ark scp:feats.scp ark,t:-"
ali-to-pdf final.mdl ark:ali.ark ark:- | ali-to-post ark:- ark:post.ark
frame_egs="head -n 1 feats.scp | nnet3-get-egs --num-pdfs=8 --num-frames=-1 $context scp:- ark:post.ark"
bash -c "$frame_egs ark:frames.egs"
reading "$frame_egs ark,t:-"
nnet3-init - lda.raw <<<$'input-node name=input dim=6\noutput-node name=output input=input'
reading "nnet3-acc-lda-stats --binary=false lda.raw ark:frames.egs -" # Only Kaldi reads these.
forms frames.egs "nnet3-copy-egs ark:FILE ark,t:-"
ali-to-phones --write-lengths=true final.mdl ark:ali.ark ark,t:- |
  awk 'NR == 1 { for (i = 3; i <= NF; i += 3) $i *= 3; print }' |
  chain-get-supervision --frame-subsampling-factor=3 tree transitions ark:- ark:supervision.ark
chain_egs="head -n 1 feats.scp | nnet3-chain-get-egs --num-frames=30 $context normalization.fst scp:- ark:supervision.ark"
bash -c "$chain_egs ark:lattice.cegs"
reading "$chain_egs ark:- | $objective den.fst ark:- $figure"
forms lattice.cegs "nnet3-chain-copy-egs ark:FILE ark,t:-"
decode="nnet3-latgen-faster --lattice-beam=2 --allow-partial=true $search"
$decode HCLG.fst scp:feats.scp ark:compact.lat
forms compact.lat "lattice-copy ark:FILE ark,t:-"
lattice-copy --write-compact=false ark:compact.lat ark:plain.lat
forms plain.lat "lattice-copy --write-compact=false ark:FILE ark,t:-"
best="scp:feats.scp ark:/dev/null ark,t:-"
reading "$decode HCLG.fst $best"
reading "$graph G.fst tree transitions new.fst; $decode new.fst $best"
grammar="arpa2fst --disambig-symbol=#0 --read-symbol-table=lang/words.txt lm.arpa -"
reading "$grammar | $graph - tree transitions new.fst; $decode new.fst $best"

# nnet3-fit's model folder, and a run that was killed
fit="nnet3-fit --num-threads=1 --network=inputs/network.xconfig --feature-config=inputs/fbank.conf --cmvn=online"
fit+=" --precision=fp32 --conditions=0 --initial-learning-rate=0.003 --lexicon=inputs/lexicon.txt --num-epochs=200 --frames-per-minibatch=200 inputs/data"
$fit model
reading "nnet3-transcribe --format=ctm model inputs/data"
reading "nnet3-fit --init=model --num-epochs=0 inputs/data copy; nnet3-transcribe copy inputs/data"
nnet3-export --static-graph model vosk
reading "nnet3-latgen-faster --allow-partial=true ${search% *} vosk/am/final.mdl vosk/graph/HCLG.fst $best"
# Only thousands of n-grams make nnet3-fit write version 2 of the folder, so its two further files come from the tools.
cp -r model rescoring
mkdir rescoring/rescore
sed -i s/format-version=1/format-version=2/ rescoring/model.conf
estimate-ngram --order=3 ark:inputs/data/text - |
  arpa2fst --disambig-symbol='#0' --read-symbol-table=model/graph/words.txt - rescoring/rescore/G.fst
awk 'NR == FNR { id[$1] = $2; next } /^-/ { for (i = 2; i <= NF; i++) if ($i in id) $i = id[$i] } { print }' \
  model/graph/words.txt lm.arpa | arpa-to-const-arpa --bos-symbol=5 --eos-symbol=6 - rescoring/rescore/G.carpa
reading "nnet3-transcribe --nbest=2 rescoring inputs/data"
# Version 3 is a published model. An export stands in for that, with an extractor of one Gaussian.
nnet3-export model ahead
mkdir ahead/ivector
cp model/global_cmvn.stats ahead/ivector
printf -- '--%s-context=0\n' left right >ahead/ivector/splice.conf
echo '# The defaults' >ahead/ivector/online_cmvn.conf
awk -v n="$(nnet3-am-info model/final.mdl | sed -n 's/^input-dim: //p')" \
  'BEGIN { printf "["; while (n--) printf " 0.01"; print " ]" }' >ahead/ivector/final.mat
echo '<DiagGMM> <WEIGHTS> [ 1 ] <MEANS_INVVARS> [ 0 ] <INV_VARS> [ 1 ] </DiagGMM>' >ahead/ivector/final.dubm
echo '<IvectorExtractor> <w> [ ] <w_vec> [ ] <M> 1 [ 1 ] <SigmaInv> [ 1 ] <IvectorOffset> 1 </IvectorExtractor>' \
  >ahead/ivector/final.ie
pdfs=$(nnet3-am-info model/final.mdl | sed -n 's/^num-pdfs: //p')
printf '%s\n' 'input-node name=ivector dim=1' \
  "component name=adapt type=AffineComponent input-dim=1 output-dim=$pdfs param-stddev=0.2 bias-stddev=0" \
  'component-node name=adapt component=adapt input=ReplaceIndex(ivector, t, 0)' \
  'output-node name=output input=Sum(output.affine, adapt)' |
  nnet3-am-copy --nnet-config=- ahead/am/final.mdl ahead/am/final.mdl
nnet3-fit --init=ahead --num-epochs=0 inputs/data published
rm -r ahead published/{.lock,report.html,fit.log}
reading "nnet3-transcribe --nbest=2 published inputs/data"
reading "echo c | nnet3-update-graph --remove=- published fewer; nnet3-transcribe fewer inputs/data; rm -r fewer"
$fit killed &
until [[ -e killed/checkpoint ]]; do sleep 0.002; done
kill -9 $!
wait $! || true
rm -f new.fst {model,rescoring,killed}/{.lock,report.html,fit.log}
reading "cp -r killed resumed; $fit resumed 2>&1 | grep Resuming; nnet3-transcribe resumed inputs/data"
rm -r resumed copy
