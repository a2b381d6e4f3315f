# shellcheck shell=bash disable=SC2016,SC2154
# Cases for cases.sh: folders of any name work, and no name or option is run as code.

a_recipe_runs_in() {
  local at=$1
  write_data "${at}test"
  run_recipe "$at"
  grep -q '^%WER .* / 16,' <"${at}exp/decode/wer"
  [[ $(wc -l <"${at}exp/decode/hyp.txt") == 8 ]]

  feat-to-len "scp:./${at}test/feats.scp" ark,t:- |
    awk '{ printf "%s", $1; for (i = 0; i < $2; i++) printf " %d", i % 2; print "" }' >labels
  printf 'input name=input dim=10\noutput-layer name=output dim=2\n' | nnet3-xconfig - - | nnet3-init - - >"${at}exp/0.raw"
  steps/nnet3/get_egs.sh --num-valid-utts 2 "$at"{exp/0.raw,test} ark:labels "${at}egs"
  steps/nnet3/train.sh --num-epochs 2 --minibatch-size 1:8 --train-opts --use-gpu=no "$at"{egs,exp}
  "$egs/fsdd/s5/local/score.sh" "$at"{exp/final.raw,test,score} >printed
  [[ $(<printed) == *"${at}test: digit error rate"* ]]

  (cd / && feat-to-len "scp:$OLDPWD/${at}train/feats.scp" ark,t:-) >lengths
  [[ $(wc -l <lengths) == 16 && -z $(find . -name ran -o -name .backup) ]]
}

corpora_are_read_from() {
  local at=$1 i data share=${1}prompts/usr/share
  mkdir -p -- "$at"{fsdd/recordings,an4/{etc,wav},libri/1/2} \
    "$share"/{doc/asterisk-core-sounds-en,pocketsphinx/model/en-us,asterisk/sounds/en_US_f_Allison}
  for i in {1..10}; do
    write_wav "${at}fsdd/recordings/0_ann_$i.wav" "$i"
    write_wav "${at}an4/wav/a$i-ann-b.wav" "$i"
    echo "a$i-ann-b" >>"${at}an4/etc/an4_test.fileids"
    echo "ab (a$i-ann-b)" >>"${at}an4/etc/an4_test.transcription"
    write_wav "${at}libri/1/2/1-2-$i.flac" "$i"
    echo "1-2-$i ab" >>"${at}libri/1/2/1-2.trans.txt"
    write_wav "$share/asterisk/sounds/en_US_f_Allison/p$i.wav" "$i"
    echo "p$i: ab" | gzip >>"$share/doc/asterisk-core-sounds-en/core-sounds-en.txt.gz"
  done
  cat lexicon >"$share/pocketsphinx/model/en-us/cmudict-en-us.dict"
  "$egs/fsdd/s5/local/prepare_data.sh" "$(utils/find_corpus.sh --corpus "${at}fsdd" a b c)" 1 9 "${at}1"
  "$egs/an4/s5/local/prepare_data.sh" "${at}an4" test "${at}2"
  "$egs/mini_librispeech/s5/local/prepare_data.sh" "${at}libri" "${at}3"
  "$egs/prompts/s5/local/prepare_data.sh" "${at}prompts" "${at}4"
  for data in "$at"{1,2,3,4/train}; do
    DOPPIO_SCRIPT_COMMANDS=no steps/make_feats.sh "$data"
    (($(wc -l <"$data/feats.scp") >= 9))
  done
  [[ -z $(find . -name ran) ]]
}

a_name_may_end_in_a_line_break() {
  write_data $'data\n'
  steps/make_feats.sh $'data\n'
  [[ $(feat-to-len $'scp:data\n/feats.scp' ark,t:- | wc -l) == 8 && ! -e data ]]
  refused 'is empty' steps/make_feats.sh ''
}

options_are_not_code() {
  local bash_code='nj[$(>ran)]' awk_code='system(">ran")'
  write_data test
  run_recipe ''
  refused 'whole number' steps/make_feats.sh --nj "$bash_code" test
  refused 'whole number' steps/decode.sh --nj "$bash_code" graph test exp/decode
  refused 'whole number' steps/chain/make_den.sh --ngram-order "$bash_code" tree
  refused 'whole number' train --srand "$bash_code" --stage 0 train tree exp
  refused 'a number' train --num-epochs "$awk_code" --stage 0 train tree exp
  refused 'a number' steps/chain/make_tdnnf_xconfig.sh --l2-regularize "$awk_code" 10 10
  refused 'jobs failed' train --minibatch-size '$(>ran)' --stage 0 train tree exp
  refused 'jobs failed' train --loop-opts '--merge-opts $(>ran)' --stage 0 train tree exp
  echo '--config=>ran|' >exp/cmvn_opts
  refused 'are not run' steps/decode.sh graph test exp/decode
  echo '$(>ran)' >exp/decode/num_jobs
  refused 'num_jobs' steps/score.sh graph test exp/decode
  [[ ! -e ran ]]
}
