# shellcheck shell=bash
# For scripts that start jobs. A runner, ours or Kaldi's, hands its command to a shell, and a tool does the same with an
# argument that ends in '|'. So that no name from a folder or a file is ever run as code, start jobs with submit, and
# write ${name@Q} inside such an argument.

# The word that stands for a job's number. It is not plain JOB, since a folder's name may have that in it.
# shellcheck disable=SC2034
JOB=JOB_${RANDOM}_

# submit [$JOB=1:N] <log> <word>...: runs the command through the runner in $cmd. Each word reaches it as it is, except
# for $JOB, for arithmetic on it such as "\$(($JOB+1))", and for the words |, > and >>.
submit() {
  local words=("$1") word variable=''
  if [[ $1 =~ ^(JOB[_0-9]*)=[0-9]+(:[0-9]+)?$ ]]; then variable=${BASH_REMATCH[1]} words+=("$2") && shift; fi
  shift
  for word in "$@"; do
    _quote_word
    words+=("$word")
  done
  # shellcheck disable=SC2154
  $cmd "${words[@]}" 9>&- # Jobs do not hold the lock of outputs.sh.
}

_quote_word() {
  local LC_ALL=C plain='^([-+=:.,/@%_[:alnum:]]+|[|>]|>>)$' terms='[-0-9+*/%()]*'
  local arithmetic="\\\\\\\$(\\(\\(($terms$variable)+$terms\\)\\))"
  [[ ! $word =~ $plain ]] || return 0
  word=${word//\\/\\\\} word=${word//\$/\\\$} word=${word//\`/\\\`}
  while [[ -n $variable && $word =~ $arithmetic ]]; do word=${word/"${BASH_REMATCH[0]}"/"\$${BASH_REMATCH[1]}"}; done
  [[ -z $word || $word == *[$' \t\n\r\f\v']* ]] || word=\"${word//\"/\\\"}\" # The runner quotes the others.
}

# clean_lines <file>: prints the lines as the tools read them: without byte order marks, carriage returns or blank lines,
# and each with its newline. Count, split and compare users' files through this.
clean_lines() {
  tr '\r' '\n' <"$1" | LC_ALL=C awk '{ sub(/^\357\273\277/, "") } NF'
}

# with_cmvn <data> <feats.scp> <options>: prints the command that gives these features normalized by speaker.
with_cmvn() {
  local options
  read -ra options <<<"${3//[$'\r\n']/ }"
  echo "apply-cmvn ${options[*]@Q} --utt2spk=ark:${1@Q}/utt2spk scp:${1@Q}/cmvn.scp scp:${2@Q} ark:- |"
}

# with_segments <data> <segments>: prints the rspecifier of the audio of these segments of the data's recordings.
with_segments() {
  echo "ark:extract-segments scp:${1@Q}/wav.scp ${2@Q} ark:- |"
}
