# shellcheck shell=bash disable=SC2016,SC2154
# Cases for cases.sh: nothing of the user's is lost, and old files never stand beside new ones.

failed_steps_change_nothing() {
  local before
  write_data r/test
  run_recipe r/
  # Does the work of each job, and then fails the one whose log is named.
  printf '#!/bin/bash\nutils/run_local.sh "$@" || exit\n[[ "$1 $2" != *"/$FAIL"* ]] || { echo injected >&2; exit 1; }\n' >runner
  chmod +x runner
  printf 'ab a c\nba b a\nnew c\n' >lexicon2
  utils/prepare_lang.sh lexicon2 lang2
  utils/format_lm.sh lang2 lm.arpa lang2
  echo --sample-frequency=8000 >wide.conf
  sed -i 's/ ba$//' r/test/text
  before=$(fingerprint r)
  fails_at() {
    FAIL=$1 refused injected "$2" --cmd ./runner "${@:3}"
    [[ $(fingerprint r) == "$before" ]] || fail "$2 changed files, though it failed"
  }
  fails_at perturb utils/perturb_to_lengths.sh --speeds 1.2 r/{test,train}
  fails_at make_fbank steps/make_feats.sh --feat-config wide.conf r/test
  fails_at prepare_lang utils/prepare_lang.sh lexicon2 r/lang_test
  fails_at arpa2fst utils/format_lm.sh lang2 lm.arpa r/lang_test
  fails_at compile_graphs steps/chain/make_tree.sh r/test lang2 r/tree
  fails_at word_loop "$egs/an4/s5/local/add_word_loop.sh" --num-sentences 5 r/{lang,tree}
  fails_at den_fst steps/chain/make_den.sh --ngram-order 2 r/tree
  fails_at mkgraph utils/mkgraph.sh --self-loop-scale 0.5 r/{lang_test,tree,graph}
  fails_at train_diagnostic steps/chain/get_egs_e2e.sh --num-valid-utts 3 r/{exp/0.raw,train,tree,exp/egs}
  fails_at train.0 train --stage 0 r/{train,tree,exp}
  fails_at decode steps/decode.sh --beam 3 r/{graph,test,exp/decode}
  fails_at wer steps/score.sh r/{graph,test,exp/decode}
  mkdir -p empty/recordings
  refused 'no recordings' "$egs/fsdd/s5/local/prepare_data.sh" empty 0 9 r/test
  refused 'no FLAC' "$egs/mini_librispeech/s5/local/prepare_data.sh" empty r/test
  refused 'must be' bash -ec '. utils/parse_options.sh; . utils/outputs.sh
    save r/exp/network.xconfig steps/chain/make_tdnnf_xconfig.sh --norm none 10 10'
  [[ $(fingerprint r) == "$before" ]]

  refused unscored steps/decode.sh --beam 3 --scoring-opts '--filter false' r/{graph,test,exp/decode}
  mv r/exp/decode/unscored.* rescued
  [[ $(fingerprint r) == "$before" ]]
  steps/score.sh r/{graph,test} rescued
  [[ $(wc -l <rescued/hyp.txt) == 8 ]]
}

the_users_files_are_kept() {
  local file
  local beside=(train/wav/{a.wav,wav.mine.scp} test/feats/{embeddings.ark,feats.9.ark,list.1} exp/{job.best.raw,start.raw,edits}
    exp/egs/{cegs.mine.ark,part.1.1.ark,train.1.scp,valid.scp} exp/decode/{lat.mine.ark,lat.7.ark,feats.1.scp} tree/word_loop.txt)
  local in_the_way=(train/{text,segments} test/{cmvn.scp,feats/feats.1.ark} lang/G.fst lang_test/words.txt tree/den.fst
    graph/HCLG.fst exp/{1.raw,final.raw,final.mdl} exp/egs/cegs.2.ark exp/decode/{lat.1.ark,ref.txt})
  write_data test
  for file in "${beside[@]}" "${in_the_way[@]}"; do mkdir -p "${file%/*}" && echo "my $file" >"$file"; done
  echo shared >elsewhere
  ln -s ../elsewhere test/utt2num_frames
  run_recipe '' 2>notes
  for file in "${beside[@]}"; do [[ $(<"$file") == "my $file" ]] || fail "$file was changed"; done
  for file in "${in_the_way[@]}"; do
    grep -rlxF "my $file" "${file%%/*}" | grep -F /.backup/ | grep -Ff - notes || fail "$file was not kept with a note"
  done
  [[ $(<elsewhere) == shared ]]

  # The scripts' own files are replaced without a backup and keep their permissions, and those left over go.
  chmod 600 test/feats.scp
  steps/make_feats.sh --nj 1 test 2>notes
  [[ ! -s notes && ! -e test/feats/feats.2.ark && ! -e test/cmvn.scp && -e test/feats/feats.9.ark ]]
  [[ $(stat -c %a test/feats.scp) == 600 ]]
  # One that the user has edited is the user's.
  echo '# edited' >>test/utt2num_frames
  steps/make_feats.sh test
  grep -rq '# edited' test/.backup
  # Training does not clean up a model that it did not write.
  cp exp/0.raw exp/1.raw
  train --stage 1 --num-epochs 1.4 train tree exp
  cmp exp/{0,1}.raw
}

downloads_keep_the_users_files() {
  local file kept=(corpus/{unpacking/a,librispeech-lexicon.txt.partial,LibriSpeech/README.TXT} downloads/{toy,deb}.partial/a)
  for file in "${kept[@]}"; do mkdir -p "${file%/*}" && echo mine >"$file"; done
  mkdir -p LibriSpeech/{train-clean-5,dev-clean-2} bin
  echo theirs >LibriSpeech/README.TXT
  for file in train-clean-5 dev-clean-2; do tar -czf corpus/$file.tar.gz LibriSpeech; done
  # Stand-ins, so that nothing is fetched.
  printf '#!/bin/bash\nuntil [[ $1 == --output ]]; do shift; done; echo fetched >>"$2"\n' >bin/curl
  printf '#!/bin/bash\n[[ $1 != init ]] || mkdir "$3"\n' >bin/git
  printf '#!/bin/bash\n: >a.deb\n' >bin/apt-get
  printf '#!/bin/bash\n: >"$3/unpacked"\n' >bin/dpkg-deb
  chmod +x bin/*
  PATH=$PWD/bin:$PATH
  sum() { md5sum <"corpus/$1.tar.gz" | cut -c1-32; }
  "$egs/mini_librispeech/s5/local/download.sh" --url "file://$PWD" --train-md5 "$(sum train-clean-5)" \
    --dev-md5 "$(sum dev-clean-2)" corpus
  DOPPIO_SHARED=none utils/find_corpus.sh toy "file://$PWD" commit
  utils/unpack_packages.sh downloads/deb package
  [[ $(<corpus/librispeech-lexicon.txt) == fetched && -d corpus/LibriSpeech/dev-clean-2 ]]
  [[ -d downloads/toy && -f downloads/deb/unpacked ]]
  for file in "${kept[@]}"; do [[ $(<"$file") == mine ]] || fail "$file was changed"; done
}

# Puts mv, rm and sync on the PATH that note their calls. Call number $STOP sends $SIGNAL to the process group.
watch_moves() {
  local tool
  mkdir bin
  for tool in mv rm sync; do
    printf '#!/bin/bash\necho %s "$*" >>calls\n(($(wc -l <calls) != ${STOP:-0})) || kill -s "$SIGNAL" 0\nexec %q "$@"\n' \
      "$tool" "$(command -v "$tool")" >"bin/$tool"
  done
  chmod +x bin/*
}

# Stops a step at each of its renames, removals and syncs in turn.
a_signal_leaves_old_or_new() {
  local old new now stop calls again=(steps/make_feats.sh --nj 1 --compress false data) olds=0 news=0 marked=0
  restore() { rm -rf data calls && cp -a saved data; }
  write_data data
  steps/make_feats.sh data
  steps/compute_cmvn_stats.sh data
  echo '# mine' >>data/utt2num_frames
  cp -a data saved
  old=$(fingerprint data)
  watch_moves
  PATH=$PWD/bin:$PATH "${again[@]}"
  new=$(fingerprint data) calls=$(wc -l <calls)

  for ((stop = 1; stop <= calls; stop++)); do
    restore
    STOP=$stop SIGNAL=$1 PATH=$PWD/bin:$PATH setsid --fork --wait "${again[@]}" 2>/dev/null || true
    flock data/.doppio-steps/lock true
    now=$(fingerprint data)
    if [[ $now == "$old" ]]; then
      olds=$((olds + 1))
    elif [[ $now == "$new" ]]; then
      news=$((news + 1))
    else
      [[ $1 == KILL && -f data/INCOMPLETE ]] || fail "the folder is neither old nor new after call $stop"
      marked=$((marked + 1))
      now=$(grep -v INCOMPLETE <<<"$now")
      [[ -z $(comm -13 - <(echo "$now") <<<"$old") || -z $(comm -13 - <(echo "$now") <<<"$new") ]] ||
        fail "old and new files are mixed after call $stop"
      refused INCOMPLETE steps/nnet3/get_egs.sh model data ark:labels egs
    fi
    # The next writer finishes the moves, even if it then fails.
    refused missing.conf steps/make_feats.sh --feat-config missing.conf data
    now=$(fingerprint data)
    [[ $now == "$old" || $now == "$new" ]] || fail "the folder was not mended after call $stop"
    grep -rq '# mine' data
  done
  echo "SIG$1 at $calls calls: $olds old, $news new, $marked marked"
  ((olds > 0 && news > 0))
  [[ $1 != KILL ]] || ((marked > 0))
}

new_files_are_synced_before_old_ones_go() {
  write_data data
  steps/make_feats.sh --nj 1 data
  watch_moves
  PATH=$PWD/bin:$PATH steps/make_feats.sh --nj 1 data
  [[ $(<calls) == *sync*files/feats/feats.1.ark*mv*/ready*sync*mv*INCOMPLETE*sync*"rm -f data/feats"*sync*mv*" data/feats"* ]]
  [[ $(<calls) == *mv*" data/feats/feats.1.ark"*"sync data data/feats"*"rm -f data/INCOMPLETE"* ]]
}

other_runs_are_noticed() {
  write_data test
  run_recipe ''
  # Runs $MEANWHILE after the job whose log is named.
  printf '#!/bin/bash\nutils/run_local.sh "$@" || exit\n[[ "$1 $2" != *"/$AFTER"* ]] || $MEANWHILE\n' >runner
  chmod +x runner
  AFTER=make_fbank MEANWHILE='steps/make_feats.sh test' refused 'another run' steps/make_feats.sh --cmd ./runner test
  AFTER=decode. MEANWHILE='steps/make_feats.sh test' refused 'changed while' \
    steps/decode.sh --cmd ./runner graph test exp/other
  [[ ! -e exp/other/lat.1.ark ]]
}

a_folder_from_elsewhere_moves_nothing() {
  write_data data
  mkdir -p home data/.doppio-steps/ready/files/link
  echo mine >home/run.sh
  echo theirs >data/.doppio-steps/ready/files/link/run.sh
  ln -s ../home data/link
  refused 'a copy of' steps/make_feats.sh data
  rm -r data/.doppio-steps
  ln -s ../home data/.doppio-steps
  refused 'symbolic link' steps/make_feats.sh data
  [[ $(<home/run.sh) == mine ]]
}
